def test_a_reply_a_failure_and_a_question_each_notify_and_mark_unread(ada, model):
    inbox = ada.inbox()
    chat = ada.start()
    for act, status in [
        (lambda call: call.reply("All\ndone"), "IDLE"),
        (lambda call: call.fail(400, "No good"), "IDLE"),
        (lambda call: (call.use_tool("ask_user", {"question": "Which?"}), call.finish()), "AWAITING_INPUT"),
    ]:
        chat.send("A")
        assert not chat["isUnread"]
        act(model.next_call())
        assert chat.until_status(status)["isUnread"]
        assert inbox.check().state["unreadCount"] == 1
        chat.do("markConversationRead")

    chat.stop()

    [replied, failed, asked] = inbox.check().notifications
    assert (replied, failed[0], asked) == (("REPLIED", "All done"), "FAILED", ("INPUT_NEEDED", "Which?"))
    assert inbox.state["unreadCount"] == 0


def test_marking_read_leaves_unread_what_the_user_has_not_seen(ada, model):
    chat = ada.start("A")
    seen = chat.sequence
    model.next_call().reply("a")
    chat.until_status("IDLE")

    assert chat.do("markConversationRead", upToSequence=seen)["conversation"]["isUnread"]
    assert not chat.do("markConversationRead", upToSequence=chat.sequence)["conversation"]["isUnread"]


def test_a_token_of_text_causes_no_inbox_event(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    chat.until(lambda: chat["titleSource"] == "GENERATED")
    inbox = ada.inbox()

    for length in range(1, 6):
        call.say("x")
        chat.until_said("x" * length)

    assert inbox.check().events == []


def test_a_device_that_was_away_catches_up_on_every_kind_of_change(server, ada, bob, echo):
    kept, doomed = ada.start(), ada.start()
    phone, stranger = server.client("ada").inbox(), bob.inbox()
    phone.disconnect()
    new = ada.start("A").until_status("IDLE")
    new.until(lambda: new["titleSource"] == "GENERATED")
    new.do("archiveConversation")
    kept.do("pinConversation")
    doomed.do("deleteConversation")

    phone.connect()

    assert set(phone.check().state["conversations"]) == {kept.id, new.id}
    assert phone.notifications == [("REPLIED", "Re: A")]
    assert ada.inbox(after=0).check().state == phone.state
    assert stranger.check().events == []


def test_an_inbox_sequence_from_the_future_asks_for_a_resync(ada):
    assert ada.inbox(after=99).next_event()["__typename"] == "ResyncRequired"
