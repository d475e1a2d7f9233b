import json

import pytest

from tests.support.model_requests import assert_well_formed

WINDOW = 4_096
pytestmark = pytest.mark.settings(default_model={"context_window": WINDOW})


def tokens(call):
    """At four characters a token, as is usual for English."""
    return len(json.dumps([call.messages, call.body.get("tools")], ensure_ascii=False)) / 4


@pytest.fixture(autouse=True)
def summaries(model):
    def write(call):
        is_summary = "Summarise" in call.text
        written.extend([call] * is_summary)
        call.reply(f"Summary number {len(written)}" if is_summary else "A title")

    written = []
    model.on_plain = write
    return written


def talk(client, chat, texts):
    for text in texts:
        client.do("sendMessage", "", conversationId=chat.id, text=text)
    chat.until(lambda: len(chat.asked) >= len(texts) and chat.asked[-1] == texts[-1])
    chat.check()  # The message's event comes before the one that says that its turn is running.
    chat.until(lambda: chat["status"] != "RUNNING")
    return chat.check()


@pytest.mark.once
@pytest.mark.long
def test_a_long_thread_goes_on_within_its_window_and_its_transcript_stays_whole(
    ada, model, echo, summaries, is_thorough
):
    turns, words = (200, 8) if is_thorough else (50, 50)
    texts = [f"Message {number}. {'More words. ' * words}" for number in range(turns)]

    chat = talk(ada, ada.start(), texts)

    assert (chat.asked, {turn["status"] for turn in chat.turns}) == (texts, {"COMPLETED"})
    assert max(map(tokens, model.calls)) < WINDOW
    marks = chat.items("Summary")
    assert 3 < len(marks) < 30
    assert marks[-1]["text"] == chat.turns[-1]["reading"]["summary"]
    assert (marks[-1]["text"] in model.calls[-1].text, "Message 0." in model.calls[-1].text) == (True, False)
    assert "Summary number 1" in summaries[1].text
    read = "".join(call.text for call in [*summaries, model.calls[-1]])
    assert [text for text in texts if text.strip() not in read] == []


def test_the_prompt_starts_the_same_from_turn_to_turn(ada, model, echo):
    project = ada.do("createProject", name="P", context="Zebras")["project"]["id"]
    talk(ada, ada.start(projectId=project), ["A", "B", "C"])

    first, second, third = (call for call in model.calls if call.tool_names)
    assert first.body["tools"] == third.body["tools"]
    assert (second.messages[:2], third.messages[:4]) == (first.messages, second.messages)


def test_one_long_turn_is_compacted_between_its_steps_and_keeps_its_message(ada, model, summaries):
    ada.do("createMemory", name="big", text="walrus " * 100)
    chat = ada.start("The one request")
    for _ in range(12):
        call = model.next_call()
        assert_well_formed(call)
        assert ("The one request" in call.text, tokens(call) < WINDOW) == (True, True)
        for _ in range(2):
            call.use_tool("search_memories", {"query": "walrus"})
        call.finish()
    model.next_call().reply("Done")

    assert chat.until_status("IDLE")["latestTurn"]["status"] == "COMPLETED"
    assert summaries


def test_a_message_or_a_result_that_cannot_fit_breaks_no_turn(ada, model):
    chat = ada.start(f"start {'filler ' * 14_000} end")
    call = model.next_call()
    assert ("start" in call.text, "cut from the middle" in call.text, " end" in call.text) == (
        True,
        True,
        True,
    )
    call.use_tool("ask_user", {"question": "Which?", "padding": "x" * 50_000})
    call.finish()
    ada.do(
        "answerQuestion",
        questionId=chat.until_status("AWAITING_INPUT").request["id"],
        answer="long " * 19_000,
    )
    model.next_call().reply("word " * 20_000)
    chat.send("Next")
    model.next_call().reply("Fine")

    assert [turn["status"] for turn in chat.until_status("IDLE").turns] == ["COMPLETED"] * 2
    assert max(map(tokens, model.calls)) < WINDOW


@pytest.mark.settings(default_model={"context_window": 1_000_000})
def test_when_the_provider_still_says_too_long_the_thread_is_compacted_and_tried_again(ada, model, summaries):
    def reply_if_it_fits(call):
        if tokens(call) > WINDOW:
            call.fail(
                400, "This model's maximum context length is 4096 tokens.", code="context_length_exceeded"
            )
        else:
            call.reply("ok")

    model.on_turn = reply_if_it_fits

    chat = talk(ada, ada.start(), [f"{number} {'word ' * 500}" for number in range(10)])

    assert {turn["status"] for turn in chat.turns} == {"COMPLETED"}
    assert chat.items("Summary")


def test_a_failed_summary_fails_the_turn_and_a_retry_recovers(ada, model, echo):
    model.on_plain = lambda call: call.fail(400)
    chat = ada.start()
    while (chat["latestTurn"] or {}).get("status") != "FAILED":
        talk(ada, chat, [f"{len(chat.asked)} {'word ' * 300}"])

    model.on_plain = lambda call: call.reply("In short")
    ada.do("retryTurn", turnId=chat["latestTurn"]["id"])

    assert chat.until_status("IDLE")["latestTurn"]["status"] == "COMPLETED"
