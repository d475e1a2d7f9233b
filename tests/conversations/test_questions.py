import pytest


@pytest.fixture
def chat(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    call.use_tool("ask_user", {"question": "Which colour?", "options": ["red", "blue"]})
    call.finish()
    return chat.until_status("AWAITING_INPUT")


def test_an_answer_lets_the_same_turn_go_on_and_the_queue_waits_for_it(ada, model, chat):
    question = chat.request
    assert (question["prompt"], question["options"], question["state"]) == (
        "Which colour?",
        ["red", "blue"],
        "PENDING",
    )
    chat.enqueue("B")

    payload = ada.do("answerQuestion", questionId=question["id"], answer="green")

    assert (payload["question"]["state"], payload["conversation"]["pendingRequest"]) == ("ANSWERED", None)
    call = model.next_call()
    assert call.tool_results == ["green"]
    assert (len(chat.check().turns), chat.queued) == (1, ["B"])


def test_the_same_answer_again_changes_nothing_and_another_is_refused(ada, model, chat):
    question_id = chat.request["id"]
    ada.do("answerQuestion", questionId=question_id, answer="red")
    model.next_call()

    assert ada.do("answerQuestion", questionId=question_id, answer="red")["question"]["answer"] == "red"
    assert ada.refusal("answerQuestion", questionId=question_id, answer="blue") == "ALREADY_RESOLVED"
    assert ada.refusal("answerQuestion", questionId=question_id, answer=" ") == "INVALID"
    assert len([call for call in model.calls if call.tool_names]) == 2


@pytest.mark.parametrize("how", ["stop", "promote"])
def test_ending_the_turn_cancels_its_question(ada, model, chat, how):
    question_id = chat.request["id"]
    [b] = chat.enqueue("B")

    chat.stop() if how == "stop" else ada.do("promoteQueuedMessage", queuedMessageId=b)

    assert model.next_call().last_user_text == "B"
    assert (chat.check().items("Question")[0]["state"], chat.turns[0]["status"]) == ("CANCELLED", "STOPPED")
    assert ada.refusal("answerQuestion", questionId=question_id, answer="red") == "ALREADY_RESOLVED"


def test_several_requests_at_once_are_put_one_at_a_time_in_order(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    call.use_tool("ask_user", {"question": "First?"})
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "Second"})
    call.use_tool("ask_user", {"question": "Third?"})
    call.finish()

    assert len(chat.until_status("AWAITING_INPUT").items("Question", "NetworkRequest")) == 1
    ada.do("answerQuestion", questionId=chat.request["id"], answer="one")
    ada.do("denyNetworkAccess", requestId=chat.until_status("AWAITING_INPUT").request["id"])
    ada.do("answerQuestion", questionId=chat.until_status("AWAITING_INPUT").request["id"], answer="three")

    assert model.next_call().tool_results == ["one", "The user denied access to: pkg.test", "three"]


def test_a_question_is_no_network_request(ada, chat):
    assert ada.refusal("grantNetworkAccess", requestId=chat.request["id"]) == "NOT_FOUND"
