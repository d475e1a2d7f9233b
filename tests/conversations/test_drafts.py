def test_a_draft_follows_the_user_to_another_device(server, ada):
    chat = ada.start()
    phone = server.client("ada").follow(chat.id)

    chat.do("saveDraft", text="Half a thought")

    phone.until(lambda: phone["draft"]["text"] == "Half a thought")
    assert phone["draft"]["version"] == 1


def test_a_save_from_a_stale_version_is_refused_with_the_draft_as_it_is(ada):
    chat = ada.start()
    chat.do("saveDraft", text="laptop", baseVersion=0)

    payload = ada.attempt("saveDraft", conversationId=chat.id, text="phone", baseVersion=0)

    [error] = payload["userErrors"]
    assert (error["code"], error["field"]) == ("DRAFT_CHANGED", ["input", "baseVersion"])
    assert payload["conversation"]["draft"]["text"] == "laptop"


def test_a_send_clears_the_draft_only_at_the_version_that_it_names(ada):
    chat = ada.start()
    chat.do("saveDraft", text="one")
    chat.do("saveDraft", text="two")

    chat.send("A")
    chat.send("B", clearDraftVersion=1)
    assert chat["draft"]["text"] == "two"

    chat.send("C", clearDraftVersion=2)
    assert (chat["draft"]["text"], chat["draft"]["version"]) == ("", 3)
