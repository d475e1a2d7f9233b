import pytest

from tests.support import documents

UNSTORABLE = "a\x00b\ud800c"
STORED = "a\ufffdb\ufffdc"


def test_an_id_that_is_malformed_or_of_another_type_is_not_found(ada):
    chat = ada.start("A")

    for wrong in ("", "42", "conv_", "conv_" + "z" * 32, UNSTORABLE, "x" * 50_000, chat["latestTurn"]["id"]):
        [error] = ada.attempt("pinConversation", conversationId=wrong)["userErrors"]
        assert (error["code"], error["field"]) == ("NOT_FOUND", ["input", "conversationId"])
        assert ada.query(documents.SNAPSHOT, id=wrong) == {"conversation": None}
        assert ada.refusal("sendMessage", conversationId=wrong, text="A") == "NOT_FOUND"


def test_empty_and_overlong_text_is_refused_and_starts_no_conversation(ada):
    assert [ada.refusal("sendMessage", text=text) for text in ("", " \n\t", "x" * 100_001)] == [
        "INVALID",
        "INVALID",
        "TOO_LONG",
    ]
    assert [ada.refusal("sendMessage", text="A", clientKey=key) for key in ("", "k" * 256)] == [
        "INVALID",
        "TOO_LONG",
    ]
    assert ada.query("{ conversations { nodes { id } } }")["conversations"]["nodes"] == []
    assert ada.start("🌊" * 100_000).asked == ["🌊" * 100_000]


def test_nul_and_lone_surrogates_from_a_user_or_a_model_are_stored_safely(ada, model):
    model.on_plain = lambda call: call.reply(UNSTORABLE)
    chat = ada.start(UNSTORABLE, clientKey=UNSTORABLE)
    chat.do("saveDraft", text=UNSTORABLE)
    call = model.next_call()
    call.think(UNSTORABLE)
    call.say(UNSTORABLE)
    call.say(UNSTORABLE)
    call.use_tool(UNSTORABLE, {})
    call.use_tool("ask_user", {"question": UNSTORABLE, "options": [UNSTORABLE]})
    call.finish()
    question = chat.until_status("AWAITING_INPUT").request
    ada.do("answerQuestion", questionId=question["id"], answer=UNSTORABLE)
    model.next_call().fail(400, UNSTORABLE)
    chat.until(lambda: chat["titleSource"] == "GENERATED" and chat["status"] == "IDLE")

    assert chat.said == [STORED, STORED * 2]
    assert [chat["title"], chat["draft"]["text"], question["prompt"], *question["options"]] == [STORED] * 4
    literal = r'mutation { createProject(input: { name: "a\u0000b" }) { project { name } } }'
    assert ada.query(literal)["createProject"]["project"]["name"] == "a\ufffdb"


@pytest.mark.once
def test_a_bad_page_size_or_cursor_is_a_clear_error(ada):
    conversation = ada.start().id
    for arguments, code, cause in [
        ("first: -1", "INVALID", "`first`"),
        ("last: 501", "LIMIT_REACHED", "`last`"),
        ("first: 1, last: 1", "INVALID", "not both"),
        *(
            (f'after: "{cursor}"', "INVALID", "cursor")
            for cursor in ("", "nonsense", "é", "W10=", "NDI=", "WzEsMl0=")
        ),
    ]:
        query = f"query ($id: ID!) {{ conversation(id: $id) {{ items({arguments}) {{ sequence }} }} }}"
        found, message = ada.error(query, id=conversation)
        assert (found, cause in message) == (code, True), arguments


@pytest.mark.once
def test_every_top_level_error_has_a_code(ada):
    assert ada.error("{ viewer ")[0] == "GRAPHQL_PARSE_FAILED"
    assert ada.error("{ viewer { nope } }")[0] == "GRAPHQL_VALIDATION_FAILED"
    assert ada.error("query ($id: ID!) { node(id: $id) { id } }")[0] == "BAD_USER_INPUT"
    assert (
        ada.error("query ($n: Int = 1) { conversations(first: $n) { sequence } }", n=None)[0]
        == "BAD_USER_INPUT"
    )
    assert ada.error("query A { __typename } query B { __typename }")[0] == "BAD_REQUEST"
    assert ada.error("subscription { inboxEvents(after: 0) { sequence } }")[0] == "BAD_REQUEST"
    for body in (b"null", b"[]", b"{", b"\xff", b"[" * 100_000, b'{"query": 1}', b'{"query": "\\ud800"}'):
        response = ada.http.post("/graphql", content=body, headers={"Content-Type": "application/json"})
        assert response.json()["errors"][0]["extensions"]["code"] in ("BAD_REQUEST", "GRAPHQL_PARSE_FAILED")


@pytest.mark.once
def test_a_syntax_error_in_one_subscription_leaves_the_socket_open(ada):
    socket = ada.socket().subscribe("subscription {")

    assert socket.receive()["payload"][0]["extensions"]["code"] == "GRAPHQL_PARSE_FAILED"
    assert socket.subscribe("{ viewer { name } }", operation="2").event() == {"name": "ada"}
