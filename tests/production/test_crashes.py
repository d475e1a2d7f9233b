import signal

import pytest

from tests.production.scraping import scrape
from tests.support.postgres import fetch
from tests.support.programs import need
from tests.support.waiting import eventually


def bounce(node, *chats, how=signal.SIGKILL):
    """The clients come back with the sequence of their last event."""
    status = node.stop(how)
    if how == signal.SIGKILL and (url := node.settings["database"]):
        # In place of waiting: a lease short enough to wait for would also run out on a busy machine.
        fetch(url, "UPDATE conversation SET lease_until = least(lease_until, 1), title_lease_until = 0")
    node.start()
    for chat in chats:
        chat.connect(node.client(token=chat.client.token))
    return status


def crash_during_each_request(node, model, chat, times):
    for _ in range(times):
        model.next_call()
        bounce(node, chat)


def test_a_turn_goes_on_after_a_kill_and_keeps_the_text_that_was_shown(node, model):
    chat = node.client().start("Count")
    call = model.next_call()
    for shown in ("one ", "one 🙂 two"):
        call.say(shown.removeprefix("".join(chat.said[1:])))
        chat.until_said(shown)

    bounce(node, chat)

    call = model.next_call()
    assert "one 🙂 two" in call.text
    call.reply("three")
    assert chat.until_status("IDLE").said == ["Count", "one 🙂 two", "three"]
    assert [item["status"] for item in chat.items("AgentMessage")] == ["INTERRUPTED", "COMPLETED"]
    assert [turn["status"] for turn in chat.turns] == ["COMPLETED"]
    assert not chat.of_type("ResyncRequired")
    assert scrape(node)["antiphon_turns_recovered_total resumed"] == 1


def test_a_fourth_crash_fails_the_turn_and_a_retry_starts_the_count_again(node, model):
    chat = node.client().start("Poison")
    chat.enqueue("Later")

    crash_during_each_request(node, model, chat, 4)

    turn = chat.until_status("HELD")["latestTurn"]
    assert (turn["status"], chat.queued) == ("FAILED", ["Later"])
    assert "went down 4 times" in turn["error"]

    chat.client.do("retryTurn", turnId=turn["id"])
    crash_during_each_request(node, model, chat, 3)
    model.next_call().reply("Survived")
    model.next_call().reply("Done")
    assert chat.until_status("IDLE").said == ["Poison", "Survived", "Later", "Done"]


@pytest.mark.settings(lease_seconds=3600)
def test_a_deploy_hands_the_turn_over_without_a_wait_and_is_no_crash(node, model):
    chat = node.client().start("Go")
    for number in range(4):
        call = model.next_call()
        call.say(f"Part {number}")
        chat.until_said(f"Part {number}")
        assert bounce(node, chat, how=signal.SIGTERM) == 0
        call.wait_closed()

    model.next_call().reply("End")
    assert chat.until_status("IDLE").said == ["Go", "Part 0", "Part 1", "Part 2", "Part 3", "End"]
    assert chat["latestTurn"]["status"] == "COMPLETED"


def test_a_deploy_ends_subscriptions_so_that_clients_reconnect(node):
    ada = node.client()
    chat = ada.start()
    chat.do("renameConversation", title="Subscribed")
    body = {"query": "subscription { inboxEvents(after: 0) { sequence } }"}
    with ada.http.stream("POST", "/graphql", json=body, headers={"Accept": "text/event-stream"}) as response:
        lines = response.iter_lines()
        assert "event: next" in lines
        assert node.stop() == 0
        assert "event: complete" not in lines

    assert chat.socket.close_code() == 1012


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_a_running_command_is_not_run_again_and_one_that_was_waiting_still_runs(node, model, how):
    need("bwrap")
    chat = node.client().start("Work")
    call = model.next_call()
    call.use_tool("shell", {"command": "echo ran >> ledger; echo begun; sleep 600"})
    call.use_tool("shell", {"command": "cat ledger"})
    call.finish()
    chat.until_said("begun\n")

    bounce(node, chat, how=how)

    call = model.next_call()
    interrupted, waiting = (message["content"] for message in call.messages if message["role"] == "tool")
    assert "begun" in interrupted
    assert "may have had effects" in interrupted
    assert waiting.count("ran") == 1
    call.reply("Done")
    calls = chat.until_status("IDLE").items("ToolCall")
    assert [each["status"] for each in calls] == ["INTERRUPTED", "COMPLETED"]


def test_a_queue_a_draft_a_request_and_a_grant_outlive_a_kill(node, model):
    chat = node.client().start("First")
    call = model.next_call()
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "To install"})
    call.use_tool("ask_user", {"question": "Which?", "options": ["This", "That"]})
    call.finish()
    chat.client.do("grantNetworkAccess", requestId=chat.until_status("AWAITING_INPUT").request["id"])
    chat.until_status("AWAITING_INPUT").enqueue("Second", "Third")
    chat.do("saveDraft", text="Unsent")
    eventually(lambda: scrape(node)["antiphon_turns_running"] == 0)
    chat.until(lambda: chat["titleSource"] == "GENERATED")
    before = chat.check().snapshot()

    bounce(node, chat)

    assert chat.snapshot() == before
    assert (chat.queued, chat["draft"]["text"]) == (["Second", "Third"], "Unsent")
    assert [grant["domain"] for grant in chat["networkGrants"]] == ["pkg.test"]
    model.on_turn = lambda call: call.reply("Fine")
    chat.client.do("answerQuestion", questionId=chat.request["id"], answer="That")
    assert chat.until_status("IDLE").asked == ["First", "Second", "Third"]


def test_a_title_that_was_being_written_is_written_after_a_kill(node, model, echo):
    model.on_plain = None
    chat = node.client().start("Name this")
    model.next_plain_call()

    bounce(node, chat)

    model.next_plain_call().reply("Named at last")
    chat.until(lambda: chat["title"] == "Named at last")


def test_a_send_that_is_repeated_after_a_kill_is_not_doubled(node, echo):
    chat = node.client().start()
    first = chat.send("Once", clientKey="key")["message"]

    bounce(node, chat)

    assert chat.send("Once", clientKey="key")["message"] == first
    assert chat.until_status("IDLE").asked == ["Once"]
