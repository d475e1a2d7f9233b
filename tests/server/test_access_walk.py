"""Every field and mutation of the schema, tried with ada's ids by a stranger and by a project's member."""

import json
import re

import pytest
from graphql import is_object_type

from tests.production.formats.filling import fill, settings_for
from tests.server.schema_walk import Operation, id_paths, root_fields, values_for
from tests.support.documents import schema
from tests.support.postgres import free_port
from tests.support.programs import need
from tests.trackers.lab import upload, upload_file

SHARED_WITH_MEMBERS = {"Project", "Run", "Trace", "Evaluation", "Report"}
OTHER_NAMES = {
    ("editMessage", "itemId"): "UserMessage",
    ("resolveClientToolCall", "requestId"): "ClientToolCall",
}
ID = re.compile(r"\b[a-z]+_[0-9a-f]{32}[\w-]*")
NO_LIMITS = dict.fromkeys(["query_cost", "query_aliases", "query_depth", "query_tokens"], 10**40)


@pytest.fixture
def settings(settings, model):
    need("bwrap")
    return settings | settings_for(model, free_port()) | {"limits": NO_LIMITS}


def types_taken(field_name, input_name, known):
    """An input is named after the type that it takes. One whose type ada does not have fails the test."""
    if input_name == "id":
        return {"node": list(known), "share": ["Share"]}.get(field_name, ["Conversation"])
    if (field_name, input_name) in OTHER_NAMES:
        return [OTHER_NAMES[field_name, input_name]]
    name = re.sub("Ids?$", "", input_name).replace("request", "networkRequest")
    return [name[0].upper() + name[1:]]


def adas_objects(ada, filled):
    """One id for each type, of an object that is hers."""
    ids = sorted(set(ID.findall(json.dumps(filled["readings"]))))
    asked = " ".join(f'n{number}: node(id: "{each}") {{ id __typename }}' for number, each in enumerate(ids))
    objects = {node["__typename"]: node["id"] for node in ada.query(f"{{ {asked} }}").values() if node}
    nodes = schema().get_possible_types(schema().get_type("Node"))
    assert objects.keys() == {each.name for each in nodes}
    return objects | {
        "Agent": ada.do("createAgent", name="Private")["agent"]["id"],
        "Memory": ada.query("{ memories { nodes { id } } }")["memories"]["nodes"][0]["id"],
        "Image": upload(ada)["id"],
        "File": upload_file(ada, "a.txt", b"a")["id"],
        "Attachment": next(each for each in ids if each.startswith("attachment_")),
    }


def own_ids(client, model):
    """For the other inputs of an operation, so that only the one that is tried can be the fault."""
    chat = client.start("Wait")
    model.next_call()
    project = client.do("createProject", name="Own")["project"]["id"]
    run = client.do("startRun", projectId=project, name="own")["run"]["id"]
    automation = client.do(
        "createAutomation", "automation { id }", name="A", prompt="P", trigger={"http": True}
    )
    return {
        "conversationId": chat.id,
        "queuedMessageId": chat.enqueue("Later")[0],
        "projectId": project,
        "runIds": run,
        "imageId": upload(client)["id"],
        "shareId": client.do("shareConversation", conversationId=chat.id)["share"]["id"],
        "itemId": chat.items()[0]["id"],
        "turnId": chat["latestTurn"]["id"],
        "automationId": automation["automation"]["id"],
        "userId": client.query("{ viewer { id } }")["viewer"]["id"],
    }


def answer(client, operation, variables):
    """As text."""
    if not operation.text.startswith("subscription"):
        return json.dumps(client.raw(operation.text, **variables))
    socket = client.socket().subscribe(operation.text, **variables)
    payload = socket.receive()["payload"]
    socket.close()
    return json.dumps(payload)


@pytest.mark.long
def test_what_is_adas_looks_to_others_exactly_like_what_does_not_exist(server, model):
    filled = fill(server, model)
    ada = server.client(token=filled["tokens"]["ada"])
    hers = adas_objects(ada, filled)
    readings = lambda: [ada.query(each["query"], **each["variables"]) for each in filled["readings"]]  # noqa: E731
    before, tried = readings(), set()
    operations = [(name, field, Operation(root, name, field)) for root, name, field in root_fields()]

    for user, shared in (("carol", set()), ("bob", SHARED_WITH_MEMBERS)):
        client = server.client(user)
        own = own_ids(client, model)
        # Members see each other's user ids, but cannot fetch each other as nodes.
        private = [
            each
            for kind, each in hers.items()
            if kind not in shared and not (shared and kind in ("User", "Share"))
        ]
        for name, field, operation in operations:
            for path in id_paths(field.args):
                readable = {"Share"} if shared and name in ("node", "share", "continueShare") else set()
                for kind in set(types_taken(name, path[-1], hers)) - shared - readable:
                    real = hers[kind]
                    unknown = re.sub("[0-9a-f]{32}", "0" * 32, real)
                    told, told_of_unknown = (
                        answer(client, operation, values_for(field.args, own, path, each))
                        for each in (real, unknown)
                    )
                    assert told == told_of_unknown, (user, name, path, kind)
                    assert re.search(rf'"NOT_FOUND"|"{name}": null|_nodes": \[\]', told), (name, path, told)
                    tried |= operation.selected
        for name, field, operation in operations:
            # With no id of hers at all, or with her project's if it is shared, nothing private may show.
            if not any(id_paths(field.args)) or operation.text.startswith("query"):
                ids = own | {
                    "id": {"node": hers["Project"], "share": hers["Share"]}.get(name, own["conversationId"])
                }
                ids |= {"projectId": hers["Project"]} if shared else {}
                told = answer(client, operation, values_for(field.args, ids))
                assert '"errors"' not in told, (name, told[:500])
                assert [each for each in private if each in told] == [], (user, name)
                tried |= operation.selected

    objects = [each for each in schema().type_map.values() if is_object_type(each) and each.name[:2] != "__"]
    assert {(each.name, name) for each in objects for name in each.fields} - tried == set()
    assert readings() == before
