import subprocess

import pytest

from tests.support.storage import row_id, sql
from tests.support.waiting import eventually

SECRET = "zyxwvutsrq"


def test_deleting_stops_the_turn_ends_its_stream_and_is_safe_twice(ada, model):
    inbox, chat = ada.inbox(), ada.start("A")
    call = model.next_call()
    call.say("So far")
    chat.enqueue("B")
    away = ada.follow(chat.id)
    away.disconnect()

    assert chat.do("deleteConversation")["deletedId"] == chat.id

    call.wait_closed()
    assert chat.events[-1]["__typename"] == "ConversationDeleted"
    assert chat.socket.receive()["type"] == "complete"
    assert inbox.check().events[-1]["conversationId"] == chat.id
    assert ada.refusal("deleteConversation", conversationId=chat.id) == "NOT_FOUND"
    away.connect()
    assert away.next_event()["__typename"] == "ConversationDeleted"


@pytest.fixture
def deleted(ada, model):
    model.on_plain = lambda call: call.reply(f"Title {SECRET}")
    chat = ada.start(f"Message {SECRET}", clientKey=SECRET)
    model.next_call().reply(f"Reply {SECRET}")
    chat.until(lambda: chat["titleSource"] == "GENERATED" and chat["status"] == "IDLE")
    ada.do("rateTurn", turnId=chat["latestTurn"]["id"], rating="UP", comment=SECRET)
    chat.send("Go on")
    call = model.next_call()
    # A granted domain stays in the audit log. One that was only refused does not.
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": SECRET})
    call.use_tool("fetch_url", {"url": f"http://{SECRET}.test/"})
    call.finish()
    ada.do("grantNetworkAccess", requestId=chat.until_status("AWAITING_INPUT").request["id"])
    model.next_call().say(f"Open {SECRET}")
    chat.until_said(f"Open {SECRET}")
    chat.enqueue(SECRET)
    chat.do("saveDraft", text=SECRET)
    chat.do("deleteConversation")
    return chat


def test_no_row_of_a_deleted_conversation_remains_but_its_id(place, deleted):
    tables = (
        "conversation turn item chunk queued_message receipt notification network_grant connection_record"
    )
    for table in [*tables.split(), "search_entry", "search_terms"]:
        assert sql(place, f"SELECT count(*) FROM {table}") == [(0,)], table
    assert [str(row[0]) for row in sql(place, "SELECT id FROM tombstone")] == [str(row_id(deleted.id))]


@pytest.mark.sqlite
def test_no_text_of_a_deleted_conversation_remains_on_disk(place, deleted):
    # Another process looks: closing a file here would release the server's SQLite locks on it.
    eventually(lambda: subprocess.run(["grep", "-rq", SECRET, place["data_dir"]]).returncode == 1)
