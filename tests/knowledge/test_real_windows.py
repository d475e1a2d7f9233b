"""Conversations go on when a server's limits are not the ones that were assumed."""

import json

import pytest

pytestmark = pytest.mark.once
WINDOW = "query ($id: ID!) { conversation(id: $id) { contextWindow { size } } }"


def tokens(call):
    return len(json.dumps([call.messages, call.body.get("tools")])) // 4


def talk(chat, count, words=500):
    for number in range(count):
        chat.send(f"{number} {'word ' * words}")
        chat.until_status("IDLE")
    return {turn["status"] for turn in chat.turns}


def window(chat):
    return chat.client.query(WINDOW, id=chat.id)["conversation"]["contextWindow"]["size"]


@pytest.mark.parametrize(
    "refusal",
    [
        (400, "Too many to keep (n_keep: 7000 >= n_ctx: 6000)."),
        (429, "Request too large on tokens per min (TPM): Limit 6000, Requested 7000."),
        (400, "Eingabe ungültig."),
        (500, "Internal error."),
    ],
)
def test_a_long_request_that_is_refused_in_any_words_is_compacted(ada, model, refusal):
    model.on_turn = model.on_plain = lambda call: (
        call.fail(*refusal) if tokens(call) > 6000 else call.reply("ok")
    )
    chat = ada.start()
    assert (talk(chat, 12), len(chat.items("Summary")) > 0) == ({"COMPLETED"}, True)


def test_a_refusal_that_compacting_does_not_cure_is_tried_once_more_and_then_shown(ada, model, echo):
    chat = ada.start()
    talk(chat, 6)
    model.calls.clear()
    model.on_turn = lambda call: call.fail(400, "Eingabe ungültig.")

    assert "FAILED" in talk(chat, 1)
    assert "Eingabe ungültig." in chat["latestTurn"]["error"]
    assert len([call for call in model.calls if call.tool_names]) == 2


@pytest.mark.settings(default_model={"context_window": 128_000})
@pytest.mark.parametrize("cap", [16_384, 4_096])
def test_a_summary_is_written_within_the_servers_cap_on_output(ada, model, echo, cap):
    def summarise(call):
        is_over = call.body.get("max_tokens", 0) > cap
        call.fail(400, f"max_tokens is too large. At most {cap}.") if is_over else call.reply("In short")

    model.on_plain = summarise
    chat = ada.start()
    assert talk(chat, 4, words=19_000) == {"COMPLETED"}
    assert [item["text"] for item in chat.items("Summary")] == ["In short"]


@pytest.mark.parametrize(
    "pages",
    [
        {"/api/ps": {"models": [{"name": "scripted:latest", "context_length": 6000}]}},
        {"/props": {"default_generation_settings": {"n_ctx": 6000}}},
        {"/api/v0/models": {"data": [{"id": "scripted", "loaded_context_length": 6000}]}},
        {
            "/v1/models": {
                "data": [{"id": "other", "max_model_len": 999}, {"id": "scripted", "max_model_len": 6000}]
            }
        },
    ],
    ids=["Ollama", "llama.cpp", "LM Studio", "vLLM"],
)
def test_the_window_that_a_server_states_holds_from_the_first_request(ada, model, echo, pages, caplog):
    model.pages = pages
    chat = ada.start()

    assert (talk(chat, 1, words=9_000), window(chat)) == ({"COMPLETED"}, 6000)
    assert max(map(tokens, model.calls)) < 6000
    assert "says that its window is 6000 tokens" in caplog.text


def test_a_server_that_cuts_prompts_silently_is_found_out_by_its_usage_and_the_user_is_told(
    ada, model, caplog
):
    model.on_turn = lambda call: (call.say("ok"), call.finish(input_tokens=min(tokens(call), 4090)))
    chat = ada.start()

    assert (talk(chat, 16), window(chat)) == ({"COMPLETED"}, 4096)
    assert [notice["kind"] for notice in chat.items("Notice")] == ["PROMPT_CUT_SHORT"]
    assert tokens(model.calls[-1]) < 4096
    assert "cut a prompt without an error" in caplog.text
