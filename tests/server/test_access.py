import pytest
from graphql import get_introspection_query

from tests.support import documents
from tests.support.sockets import LEGACY, Socket
from tests.support.storage import sql

NODE = "query ($id: ID!) { node(id: $id) { id } }"


@pytest.mark.once
def test_only_introspection_works_without_a_token(server):
    stranger = server.client(token="ant_wrong")

    assert stranger.query(get_introspection_query())["__schema"]["queryType"]["name"] == "Query"
    for query in (
        "{ viewer { id } }",
        "{ __typename ...F } fragment F on Query { ... { __schema: viewer { id } } }",
        "mutation { createConversation(input: {}) { userErrors { code } } }",
    ):
        assert stranger.error(query)[0] == "UNAUTHENTICATED"


@pytest.mark.once
@pytest.mark.parametrize("protocol", ["graphql-transport-ws", LEGACY])
def test_a_socket_takes_its_token_from_the_payload_or_a_header_and_else_closes(server, ada, protocol, stack):
    def connect(payload, **headers):
        socket = Socket(server.url, protocol, additional_headers=headers)
        stack.callback(socket.close)
        socket.send(type="connection_init", payload=payload)
        return socket

    bearer = f"Bearer {ada.token}"
    for socket in (connect({"authorization": bearer}), connect({}, Authorization=bearer)):
        assert socket.receive()["type"] == "connection_ack"
        assert socket.subscribe("{ viewer { name } }").event() == {"name": "ada"}
    for payload in ({}, {"Authorization": "Bearer ant_wrong"}, {"Authorization": 7}):
        assert connect(payload).close_code() == 4403


def test_another_users_conversation_looks_exactly_like_one_that_does_not_exist(ada, bob, model):
    chat = ada.start("A")
    [queued] = chat.enqueue("B")
    call = model.next_call()
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "Packages"})
    call.use_tool("ask_user", {"question": "Which?"})
    call.finish()
    request = chat.until_status("AWAITING_INPUT").request["id"]
    grant = ada.do("grantNetworkAccess", requestId=request)["conversation"]["networkGrants"][0]["id"]
    question = chat.until_status("AWAITING_INPUT").request["id"]
    chat.until(lambda: chat["titleSource"] == "GENERATED")
    ids = {
        "conversationId": chat.id,
        "turnId": chat["latestTurn"]["id"],
        "queuedMessageId": queued,
        "questionId": question,
        "requestId": request,
        "approvalId": question,
    }
    others = {"text": "x", "title": "x", "answer": "x", "domains": ["pkg.test"], "position": 0}
    before, tried = chat.sequence, []

    for name, field in documents.schema().mutation_type.fields.items():
        fields = field.args["input"].type.of_type.fields
        if name != "addToDraft" and (given := {key: value for key, value in ids.items() if key in fields}):
            rest = {key: value for key, value in others.items() if key in fields}
            unknown = {key: value[:-8] + "0" * 8 for key, value in given.items()}
            answer = bob.attempt(name, **given, **rest)
            assert answer == bob.attempt(name, **unknown, **rest), name
            assert (answer["userErrors"][0]["code"], answer.get("conversation")) == ("NOT_FOUND", None), name
            tried.append(name)

    assert len(tried) > 25
    for node in {*ids.values(), grant}:
        assert (ada.query(NODE, id=node), bob.query(NODE, id=node)) == (
            {"node": {"id": node}},
            {"node": None},
        )
    assert bob.query(NODE, id=ada.query("{ viewer { id } }")["viewer"]["id"]) == {"node": None}
    assert bob.query(documents.SNAPSHOT, id=chat.id) == {"conversation": None}
    message = bob.socket().subscribe(documents.CONVERSATION_EVENTS, id=chat.id, after=0).receive()
    assert message["payload"][0]["extensions"]["code"] == "NOT_FOUND"
    assert chat.check().sequence == before


@pytest.mark.logs_errors
def test_an_unexpected_error_shows_only_an_id_from_the_log(ada, place, caplog):
    sql(place, "ALTER TABLE membership RENAME TO elsewhere")

    [error] = ada.raw("{ projects { nodes { id } } }")["errors"]

    assert error["extensions"]["code"] == "INTERNAL_SERVER_ERROR"
    assert "membership" not in str(error)
    assert error["extensions"]["errorId"] in error["message"]
    assert error["extensions"]["errorId"] in caplog.text


def test_a_stranger_cannot_hang_up_on_a_running_turn(ada, bob, model):
    chat = ada.start("Go")
    call = model.next_call()

    assert bob.refusal("stopTurn", turnId=chat["latestTurn"]["id"]) == "NOT_FOUND"

    call.reply("Whole")
    assert chat.until_status("IDLE").said == ["Go", "Whole"]
