import json

import httpx
import pytest

from tests.support import documents
from tests.support.model_requests import assert_well_formed
from tests.support.programs import need
from tests.trackers.lab import Lab, png, upload, upload_file

READ = f"""query ($id: ID!) {{ share(id: $id) {{
    title conversation {{ id }}
    items {{ nodes {documents.ITEM} }}
    rich: items {{ nodes {{
        ... on UserMessage {{ attachments {{
            ... on ImageAttachment {{ url }} ... on FileAttachment {{ url }}
            ... on RunAttachment {{ run {{ name }} }}
        }} }}
        ... on FileItem {{ url }}
        ... on Chart {{ series {{ values run {{ name }} }} }}
        ... on PendingRequest {{ toolCall {{ turn {{ id }} text }} }}
    }} }}
}} }}"""


def share(chat, **fields):
    return chat.client.do("shareConversation", conversationId=chat.id, **fields)["share"]["id"]


def read(client, share_id):
    return client.query(READ, id=share_id)["share"]


def texts(shared):
    return [item["text"] for item in shared["items"]["nodes"] if item["__typename"].endswith("Message")]


def test_a_share_stays_as_it_was_until_its_owner_catches_it_up(ada, bob, model):
    chat = ada.start("Count")
    call = model.next_call()
    call.say("One")
    chat.until_said("One")
    chat.enqueue("Queued")
    share_id = share(chat, clientKey="k")
    call.reply(", two")
    model.next_call().reply("Later")
    chat.until_status("IDLE").do("renameConversation", title="Renamed")
    chat.regenerate(chat.turns[0])

    shared = read(bob, share_id)
    assert (texts(shared), shared["items"]["nodes"][1]["status"]) == (["Count", "One"], "INTERRUPTED")
    assert shared["title"] != "Renamed"
    assert share(chat, clientKey="k") == share_id
    model.next_call().reply("Uno")
    chat.until_status("IDLE")
    ada.do("updateShare", shareId=share_id, catchUp=True, title="Counting")
    assert texts(read(bob, share_id)) == ["Count", "Uno"]
    assert ada.query("{ shares { nodes { title conversation { id } } } }")["shares"]["nodes"] == [
        {"title": "Counting", "conversation": {"id": chat.id}}
    ]
    assert (bob.refusal("updateShare", shareId=share_id), bob.refusal("revokeShare", shareId=share_id)) == (
        "NOT_FOUND",
    ) * 2
    chat.do("deleteConversation")
    assert read(bob, share_id) is None


def test_a_reader_gets_charts_and_files_but_nothing_private_and_keeps_a_copy_of_their_own(
    server, ada, bob, model
):
    need("bwrap")
    lab = Lab(ada)
    run = ada.do("startRun", projectId=lab.id, name="baseline", config={"private": "rate"})["run"]["id"]
    ada.do("logMetrics", "", runId=run, points=[{"metric": "loss", "step": 1, "value": 0.5}])
    ada.do("createMemory", name="note", description="private", text="private memory")
    attachments = [
        {"imageId": upload(ada)["id"]},
        {"fileId": upload_file(ada, "a.txt", b"abc")["id"]},
        {"runId": run},
    ]
    private = {"clientKey": "private key", "context": "private page", "metadata": {"private": 1}}
    chat = ada.start("Plot", projectId=lab.id, attachments=attachments, **private)
    call = model.next_call()
    call.use_tool("search_memories", {"query": "private"})
    call.use_tool("draw_chart", {"title": "Loss", "runs": ["baseline"], "metrics": ["loss"]})
    call.use_tool("show_file", {"path": "a.txt"})
    call.use_tool("ask_user", {"question": "Good?"})
    call.finish()
    share_id = share(chat.until_status("AWAITING_INPUT"))
    ada.do("answerQuestion", questionId=chat.request["id"], answer="private answer")
    chat.do("saveDraft", text="private draft")

    shared = read(bob, share_id)
    shown = json.dumps(shared)
    assert [each for each in ("private", "turn_", chat.id, chat.items()[0]["id"]) if each in shown] == []
    image, file, mention = shared["rich"]["nodes"][0]["attachments"]
    assert mention == {"run": None}
    assert {"series": [{"values": [0.5], "run": None}]} in shared["rich"]["nodes"]
    urls = [image["url"], file["url"], next(node["url"] for node in shared["rich"]["nodes"] if "url" in node)]
    assert [httpx.get(url).content[:3] for url in urls] == [png()[:3], b"abc", b"abc"]

    model.next_call()
    copy = bob.follow(bob.do("continueShare", shareId=share_id, clientKey="k")["conversation"]["id"])
    ada.do("revokeShare", shareId=share_id)
    assert (read(bob, share_id), [httpx.get(url).status_code for url in urls]) == (None, [404] * 3)
    assert server.command("user", "delete", "ada", "--yes").returncode == 0
    copy.send("Go on")
    assert_well_formed(call := model.next_call())
    assert "private" not in json.dumps(call.body)
    assert "abc" in call.text
    assert "image_url" in json.dumps(call.body)
    assert (copy["project"], copy.turns[0]["status"]) == (None, "STOPPED")


@pytest.mark.parametrize("public_shares", [False, True])
def test_the_audience_decides_who_reads(serve, echo, public_shares):
    server = serve(public_shares=public_shares)
    ada, bob, carol = map(server.client, ["ada", "bob", "carol"])
    guest, project = server.client(token="none"), Lab(ada).id
    ada.do("addProjectMember", projectId=project, userName="bob")
    share_id = share(ada.start("Hello", projectId=project).until_status("IDLE"))

    def readers():
        return [
            bool((each.raw(READ, id=share_id).get("data") or {}).get("share")) for each in (bob, carol, guest)
        ]

    assert readers() == [True, True, False]
    ada.do("updateShare", shareId=share_id, audience="PROJECT")
    assert readers() == [True, False, False]
    assert carol.refusal("continueShare", shareId=share_id) == "NOT_FOUND"
    bob.do("leaveProject", projectId=project)
    assert readers() == [False, False, False]
    errors = ada.attempt("updateShare", shareId=share_id, audience="ANYONE")["userErrors"]
    assert [error["code"] for error in errors] == ([] if public_shares else ["FORBIDDEN"])
    assert readers() == [public_shares] * 3
    assert (
        guest.error("query ($id: ID!) { share(id: $id) { title } viewer { id } }", id=share_id)[0]
        == "UNAUTHENTICATED"
    )
