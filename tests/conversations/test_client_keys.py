from concurrent.futures import ThreadPoolExecutor

import pytest


def test_a_repeated_send_returns_the_message_where_it_is_now(ada, model):
    chat = ada.start("A")
    queued = chat.send("B", clientKey="k")["queuedMessage"]
    assert chat.send("B", clientKey="k")["queuedMessage"] == queued

    model.next_call().reply("a")
    model.next_call()

    message = chat.send("B", clientKey="k")["message"]
    assert (message["queuedMessageId"], message["clientKey"]) == (queued["id"], "k")
    assert (chat.asked, chat.queued) == (["A", "B"], [])


@pytest.mark.parametrize("is_new", [True, False])
def test_repeats_at_the_same_moment_send_once(ada, is_new):
    where = {} if is_new else {"conversationId": ada.start().id}
    with ThreadPoolExecutor(8) as pool:
        payloads = list(pool.map(lambda _: ada.do("sendMessage", text="A", clientKey="k", **where), range(8)))

    assert len({payload["message"]["id"] for payload in payloads}) == 1
    [conversation] = ada.query("{ conversations { nodes { queueLength } } }")["conversations"]["nodes"]
    assert conversation == {"queueLength": 0}


def test_a_repeat_leaves_the_draft_alone(ada):
    chat = ada.start()
    chat.send("A", clientKey="k", clearDraftVersion=1)
    chat.do("saveDraft", text="next")

    chat.send("A", clientKey="k", clearDraftVersion=1)

    assert chat["draft"]["text"] == "next"


def test_a_repeat_is_answered_even_when_a_new_message_would_be_refused(ada, model):
    chat = ada.start()
    chat.send("A", clientKey="k")
    call = model.next_call()
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "Packages"})
    call.finish()

    assert chat.until_status("AWAITING_INPUT").send("A", clientKey="k")["message"]["text"] == "A"


@pytest.mark.parametrize("mutation", ["editQueuedMessage", "deleteQueuedMessage"])
def test_a_repeat_of_a_message_that_was_taken_back_returns_only_the_conversation(ada, mutation):
    chat = ada.start("A")
    ada.do(mutation, queuedMessageId=chat.send("B", clientKey="k")["queuedMessage"]["id"])

    payload = chat.send("B", clientKey="k")

    assert (payload["message"], payload["queuedMessage"], chat.queued) == (None, None, [])


def test_a_key_belongs_to_its_user_and_its_input_and_goes_with_its_conversation(ada, bob):
    chat = ada.start("A", clientKey="k")

    assert ada.refusal("sendMessage", text="B", clientKey="k") == "KEY_REUSED"
    assert ada.refusal("createConversation", clientKey="k") == "KEY_REUSED"
    assert bob.start("A", clientKey="k").id != chat.id
    chat.do("deleteConversation")
    assert ada.start("B", clientKey="k").asked == ["B"]


def test_a_conversation_is_created_once_for_its_key(ada):
    assert ada.start(clientKey="k").id == ada.start(clientKey="k").id
