from concurrent.futures import ThreadPoolExecutor

import pytest


def test_queued_messages_run_in_order_with_nobody_watching(ada, model):
    chat = ada.start("A")
    chat.enqueue("B", "C")
    chat.disconnect()

    for text in "ABC":
        call = model.next_call()
        assert call.last_user_text == text
        call.reply(text.lower())

    chat.connect()
    assert chat.until_status("IDLE").said == ["A", "a", "B", "b", "C", "c"]
    assert [turn["status"] for turn in chat.turns] == ["COMPLETED"] * 3


def test_conversations_run_side_by_side(ada, model):
    slow, quick = ada.start("slow"), ada.start("quick")
    calls = {call.last_user_text: call for call in (model.next_call(), model.next_call())}

    calls["quick"].reply("done")

    assert quick.until_status("IDLE").said == ["quick", "done"]
    assert slow.check()["status"] == "RUNNING"


def test_of_simultaneous_sends_one_starts_and_the_rest_queue(ada):
    chat = ada.start()
    with ThreadPoolExecutor(8) as pool:
        payloads = list(
            pool.map(lambda n: ada.do("sendMessage", conversationId=chat.id, text=str(n)), range(8))
        )

    assert sum(payload["message"] is not None for payload in payloads) == 1
    assert sorted(chat.check().asked + chat.queued) == list("01234567")
    assert [message["position"] for message in chat["queue"]] == list(range(7))


def test_the_model_sees_a_queued_message_only_in_its_turn_and_with_all_before_it(ada, model):
    chat = ada.start("first")
    call = model.next_call()
    [queued_id] = chat.enqueue("second")
    call.use_tool("search_memories", {"query": "x"})
    call.finish()

    call = model.next_call()
    assert "second" not in call.text
    call.reply("one")

    call = model.next_call()
    assert [message["role"] for message in call.messages] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert call.last_user_text == "second"
    assert chat.check().items("UserMessage")[1]["queuedMessageId"] == queued_id


def test_the_next_message_starts_in_the_same_change_that_ends_a_turn(ada, model):
    chat = ada.start("A")
    chat.enqueue("B")
    model.next_call().reply("a")

    chat.until(lambda: chat.asked == ["A", "B"] and not chat.queued)
    assert {event["conversation"]["status"] for event in chat.of_type("ConversationChanged")} == {"RUNNING"}


def test_promoting_runs_that_message_now_and_keeps_the_order_of_the_rest(ada, model):
    chat = ada.start("A")
    interrupted = model.next_call()
    _, c, _ = chat.enqueue("B", "C", "D")

    payload = ada.do("promoteQueuedMessage", queuedMessageId=c)

    assert [message["text"] for message in payload["conversation"]["queue"]] == ["B", "D"]
    interrupted.wait_closed()
    for _ in "CBD":
        model.next_call().reply("ok")
    assert chat.until_status("IDLE").asked == ["A", "C", "B", "D"]
    assert [turn["status"] for turn in chat.turns] == ["STOPPED", "COMPLETED", "COMPLETED", "COMPLETED"]


def test_editing_moves_the_message_into_the_draft(ada):
    chat = ada.start("A")
    b, c = chat.enqueue("B", "C")

    ada.do("editQueuedMessage", queuedMessageId=b)

    assert (chat.check().queued, chat["draft"]["text"]) == (["C"], "B")
    assert ada.refusal("editQueuedMessage", queuedMessageId=c) == "DRAFT_NOT_EMPTY"
    assert (chat.check().queued, chat["draft"]["text"]) == (["C"], "B")


@pytest.mark.parametrize("verb", ["promote", "edit", "delete", "steer", "update"])
def test_a_message_that_has_left_the_queue_is_not_found_and_its_turn_goes_on(ada, model, verb):
    chat = ada.start("A")
    [b] = chat.enqueue("B")
    model.next_call().reply("a")
    call = model.next_call()

    assert ada.refusal(f"{verb}QueuedMessage", queuedMessageId=b) == "NOT_FOUND"

    call.reply("b")
    assert chat.until_status("IDLE").said == ["A", "a", "B", "b"]


@pytest.mark.settings(limits={"queue_length": 2})
def test_a_full_queue_refuses_a_message_and_keeps_the_draft(ada):
    chat = ada.start("A")
    chat.enqueue("B", "C")
    chat.do("saveDraft", text="D")

    assert (
        ada.refusal("sendMessage", conversationId=chat.id, text="D", clearDraftVersion=1) == "LIMIT_REACHED"
    )
    assert (chat.check().queued, chat["draft"]["text"]) == (["B", "C"], "D")


def test_a_queued_message_is_updated_where_it_waits(ada):
    chat = ada.start("A")
    b, _ = chat.enqueue("B", "C")

    ada.do("updateQueuedMessage", queuedMessageId=b, text="better")

    assert chat.check().queued == ["better", "C"]
    assert ada.refusal("updateQueuedMessage", queuedMessageId=b, text=" ") == "INVALID"


def test_a_queued_message_moves_to_any_position(ada):
    chat = ada.start("A")
    b, _, d = chat.enqueue("B", "C", "D")

    for message, position, expected in [(d, 0, "DBC"), (d, 1, "BDC"), (b, 99, "DCB"), (b, 2, "DCB")]:
        ada.do("moveQueuedMessage", queuedMessageId=message, position=position)
        assert chat.check().queued == list(expected)
    assert ada.refusal("moveQueuedMessage", queuedMessageId=b, position=-1) == "INVALID"


def test_a_paused_queue_is_held_until_it_is_resumed(ada, model):
    chat = ada.start("A")
    chat.enqueue("B")
    chat.do("pauseQueue")
    model.next_call().reply("a")
    chat.until_status("HELD").enqueue("C")

    chat.do("resumeQueue")

    assert (chat["status"], chat["isQueuePaused"], chat.queued) == ("RUNNING", False, ["C"])
    assert model.next_call().last_user_text == "B"


def test_everything_stops_in_one_step(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    chat.enqueue("B")

    chat.do("pauseQueue", stopTurn=True)

    call.wait_closed()
    assert (chat["status"], chat["latestTurn"]["status"], chat.queued) == ("HELD", "STOPPED", ["B"])


def test_a_steering_message_joins_the_running_turn_at_its_next_step(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    _, c, d = chat.enqueue("B", "C", "D")
    for message in (d, c, d):
        ada.do("steerQueuedMessage", queuedMessageId=message)
    assert [(each["text"], each["isSteering"]) for each in chat.check()["queue"]] == [
        ("D", True),
        ("C", True),
        ("B", False),
    ]

    call.use_tool("search_memories", {"query": "x"})
    call.finish()

    assert model.next_call().last_user_text == "C"
    assert (chat.check().asked, len(chat.turns)) == (["A", "D", "C"], 1)
    assert [(each["text"], each["position"]) for each in chat["queue"]] == [("B", 0)]


def test_a_steering_message_runs_next_if_the_turn_ends_first(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    _, c = chat.enqueue("B", "C")
    ada.do("steerQueuedMessage", queuedMessageId=c)

    call.reply("a")
    for _ in "CB":
        model.next_call().reply("ok")

    assert (chat.until_status("IDLE").asked, len(chat.turns)) == (["A", "C", "B"], 3)


def test_there_is_nothing_to_steer_while_the_queue_is_held(ada):
    chat = ada.start("A")
    [b] = chat.enqueue("B")
    chat.do("pauseQueue", stopTurn=True)

    assert ada.refusal("steerQueuedMessage", queuedMessageId=b) == "INVALID"
