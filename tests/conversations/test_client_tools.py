import pytest

from tests.support.model_requests import assert_well_formed

OPEN_RUN = {
    "name": "open_run",
    "description": "Shows a run.",
    "parameters": {"type": "object", "properties": {"run": {"type": "string"}}, "required": ["run"]},
}


def paused(ada, model, **tool):
    chat = ada.start("Show it", clientTools=[OPEN_RUN | tool])
    call = model.next_call()
    [offered] = [each["function"] for each in call.body["tools"] if each["function"]["name"] == "open_run"]
    assert offered["parameters"] == OPEN_RUN["parameters"]
    call.use_tool("open_run", {"run": "baseline"})
    call.finish()
    chat.until(lambda: chat.items("ClientToolCall"))
    return chat


def test_a_call_pauses_the_queue_outlives_a_restart_and_takes_one_result(server, ada, model):
    inbox = ada.inbox()
    chat = paused(ada, model)
    chat.enqueue("Next")
    assert (chat["status"], chat.request["input"]) == ("AWAITING_INPUT", {"run": "baseline"})
    assert "open_run" in chat.request["prompt"]
    assert inbox.check().notifications == []

    server.restart()
    chat.connect(phone := server.client("ada"))
    request = chat.request["id"]
    for _ in range(2):
        assert (
            phone.do("resolveClientToolCall", requestId=request, result="Shown")["request"]["callState"]
            == "SUCCEEDED"
        )

    assert phone.refusal("resolveClientToolCall", requestId=request, result="Other") == "ALREADY_RESOLVED"
    assert phone.refusal("answerQuestion", questionId=request, answer="Shown") == "NOT_FOUND"
    call = model.next_call()
    assert call.tool_results == ["Shown"]
    assert chat.check().queued == ["Next"]


def test_a_call_that_no_client_answers_times_out_and_the_turn_goes_on(ada, model):
    chat = paused(ada, model, timeoutSeconds=0.05)

    call = model.next_call()
    call.reply("It is closed")

    assert "gave no result in 0.05 s" in call.tool_results[0]
    [request] = chat.until_status("IDLE").items("ClientToolCall")
    assert (request["callState"], chat.items("ToolCall")[0]["status"]) == ("TIMED_OUT", "FAILED")
    assert ada.refusal("resolveClientToolCall", requestId=request["id"], result="Late") == "ALREADY_RESOLVED"


def test_a_stop_cancels_the_call_and_tools_can_be_withdrawn(ada, model):
    chat = paused(ada, model)

    assert chat.stop().items("ClientToolCall")[0]["callState"] == "CANCELLED"
    chat.do("setClientTools", clientTools=[])
    chat.send("Never mind")

    assert_well_formed(call := model.next_call())
    assert "open_run" not in call.tool_names


@pytest.mark.once
def test_a_tool_that_a_provider_would_refuse_is_refused_by_name(ada):
    chat = ada.start(clientTools=[OPEN_RUN])
    for fault in [
        {"name": "ask_user"},
        {"name": "open_run"},
        {"name": "two words"},
        {"description": " "},
        {"parameters": {"type": "string"}},
        {"parameters": {"properties": {"a": {"$ref": "http://pkg.test/schema"}}}},
        {"timeoutSeconds": 0},
    ]:
        tools = [OPEN_RUN, OPEN_RUN | {"name": "other"} | fault]
        [error] = ada.attempt("setClientTools", conversationId=chat.id, clientTools=tools)["userErrors"]
        assert (error["code"], error["field"]) == ("INVALID", ["input", "clientTools", "1", *fault])
    assert chat.check()["clientTools"] == [{"name": "open_run"}]
