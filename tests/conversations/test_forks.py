import pytest


@pytest.fixture
def chat(ada, echo):
    chat = ada.start("alpha")
    chat.send("beta")
    chat.send("gamma")
    return chat.until_status("IDLE")


def fork(client, turn, **fields):
    return client.follow(client.do("forkConversation", turnId=turn["id"], **fields)["conversation"]["id"])


def test_a_fork_is_the_thread_up_to_a_turn_and_goes_its_own_way(ada, model, chat):
    copy = fork(ada, chat.turns[1])
    assert (copy.said, copy["agent"], copy["status"]) == (chat.said[:4], chat["agent"], "IDLE")
    assert ada.follow(copy.id, after=0).check().state == copy.state

    copy.send("delta")

    assert copy.until_status("IDLE").asked == ["alpha", "beta", "delta"]
    assert "gamma" not in model.calls[-1].text
    assert chat.check().asked == ["alpha", "beta", "gamma"]


def test_a_fork_from_before_a_turn_lets_its_message_be_sent_again(ada, chat):
    assert fork(ada, chat.turns[1], keepTurn=False).said == chat.said[:2]
    assert fork(ada, chat.turns[0], keepTurn=False)["titleSource"] == "UNTITLED"


@pytest.mark.parametrize("deleted", [0, 1])
def test_deleting_either_thread_leaves_the_other_whole_and_searchable(ada, chat, deleted):
    threads, said = [chat, fork(ada, chat.turns[2])], chat.said

    threads.pop(deleted).do("deleteConversation")

    assert threads[0].check().said == said
    hits = ada.query('{ searchConversations(query: "beta") { nodes { conversation { id } } } }')
    assert hits["searchConversations"]["nodes"] == [{"conversation": {"id": threads[0].id}}]


def test_an_active_turn_is_forked_only_from_before_it(ada):
    turn = ada.start("A")["latestTurn"]

    assert ada.refusal("forkConversation", turnId=turn["id"]) == "CONVERSATION_BUSY"
    assert (
        fork(ada, turn, keepTurn=False, clientKey="k").id == fork(ada, turn, keepTurn=False, clientKey="k").id
    )
    assert len(ada.query("{ conversations { nodes { id } } }")["conversations"]["nodes"]) == 2
