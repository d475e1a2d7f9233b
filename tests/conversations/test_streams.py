import pytest

from tests.support import documents
from tests.support.sockets import LEGACY


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", LEGACY])
def test_reasoning_text_and_tool_calls_stream(ada, model, protocol):
    chat = ada.follow(ada.start().id, protocol=protocol)
    chat.send("A")
    call = model.next_call()
    for write, piece, so_far in [
        (call.think, "Let me", "Let me"),
        (call.think, " see", "Let me see"),
        (call.say, "🌊 日", "🌊 日"),
        (call.say, "本", "🌊 日本"),
    ]:
        write(piece)
        chat.until_said(so_far)
    call.use_tool("search_memories", {"query": "x"})
    call.finish()
    model.next_call().reply("Done")

    assert [(item["__typename"], item.get("status")) for item in chat.until_status("IDLE").items()] == [
        ("UserMessage", None),
        ("Reasoning", "COMPLETED"),
        ("AgentMessage", "COMPLETED"),
        ("ToolCall", "COMPLETED"),
        ("AgentMessage", "COMPLETED"),
    ]
    assert (4, "本") in [(event["offset"], event["text"]) for event in chat.of_type("TextAppended")]


@pytest.mark.settings(tick_seconds=1)
def test_tokens_that_arrive_together_share_an_event(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    for _ in range(200):
        call.say("x")

    chat.until_said("x" * 200)
    assert len(chat.of_type("TextAppended")) < 20


def test_a_snapshot_or_a_replay_from_any_sequence_ends_in_the_same_state(ada, model):
    chat = ada.start()
    chat.send("A")
    chat.enqueue("B")
    late = []
    for ends in (True, False):
        call, text = model.next_call(), ""
        for piece in ("one ", "🌊 ", f"{ends}"):
            call.say(piece)
            late.append(ada.follow(chat.id))
            chat.until_said(text := text + piece)
        if ends:
            call.finish()

    final = chat.check().state
    assert ada.follow(chat.id, after=0).check().state == final
    assert all(replica.check().state == final for replica in late)
    for sequence in range(chat.sequence):  # Events that a client has already are harmless.
        chat.sequence, last = sequence, chat.sequence
        chat.connect()
        chat.until(lambda last=last: chat.sequence == last)
        assert chat.state == final


def test_a_client_that_reconnects_at_every_event_misses_nothing(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    for number in range(12):
        call.say(f"{number} ")
        chat.next_event()
        chat.connect()
    call.finish()

    assert chat.until_status("IDLE").said[1] == "".join(f"{number} " for number in range(12))


def test_a_replay_longer_than_a_page_comes_in_order(ada, model):
    chat = ada.start("A")
    chat.disconnect()
    call = model.next_call()
    for number in range(230):
        call.use_tool("ask_user", {"question": f"{number}?"})
    call.finish()
    ada.follow(chat.id).until_status("AWAITING_INPUT")

    assert len(ada.follow(chat.id, after=0).check().items("ToolCall")) == 230


def test_an_item_ends_with_an_event_that_holds_all_of_it(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    call.say("one")
    chat.until_said("one")
    call.reply(" two")
    chat.until_status("IDLE")

    last = chat.of_type("ItemChanged")[-1]["item"]
    assert (last["text"], last["status"]) == ("one two", "COMPLETED")
    assert ada.follow(chat.id, after=0).check().of_type("TextAppended") == []


def test_what_a_client_is_sent_is_there_for_the_next_query(ada, model):
    chat = ada.start("A")
    call = model.next_call()
    for length in range(1, 10):
        call.say("x")
        chat.until_said("x" * length)
        sequence, state = chat.snapshot()
        assert sequence >= chat.sequence
        assert list(state["items"].values())[1]["text"] == "x" * length


def test_a_reader_that_stalls_holds_up_no_one_and_catches_up(ada, model):
    chat = ada.start()
    stalled = ada.socket(max_queue=1).subscribe(documents.CONVERSATION_EVENTS, id=chat.id, after=0)
    stalled.event()

    for number in range(150):  # Far more than the sockets between them can hold.
        ada.do("saveDraft", "conversation { id }", conversationId=chat.id, text=f"{number:<99000}")
        chat.next_event()

    events = [stalled.event()]
    while events[-1]["sequence"] < chat.sequence:
        events.append(stalled.event())
    assert events[-1]["conversation"] == chat.state["conversation"]
    assert len(events) < 150


def test_every_change_raises_the_sequence_and_a_refusal_does_not(ada):
    chat = ada.start()
    sequences = [
        chat.do(name, **fields)["conversation"]["sequence"]
        for name, fields in [
            ("saveDraft", {"text": "x"}),
            ("pinConversation", {}),
            ("renameConversation", {"title": "y"}),
        ]
    ]

    refused = ada.attempt("sendMessage", conversationId=chat.id, text="")

    assert sequences == sorted(set(sequences))
    assert refused["conversation"]["sequence"] == sequences[-1]


@pytest.mark.parametrize("after", [1_000_000, -1])
def test_a_sequence_that_the_server_never_gave_asks_for_a_resync_and_the_stream_goes_on(ada, after):
    conversation_id = ada.start().id
    chat = ada.follow(conversation_id, after=after)

    assert chat.next_event() == {"__typename": "ResyncRequired", "sequence": 1}
    ada.do("saveDraft", conversationId=conversation_id, text="x")
    assert chat.next_event()["conversation"]["draft"]["text"] == "x"


def test_subscribers_with_different_selections_each_get_their_own(ada, model):
    chat = ada.start("A")
    query = """subscription ($id: ID!, $full: Boolean!) { e: conversationEvents(conversationId: $id) {
        kind: __typename ... on TextAppended { words: text at: offset @include(if: $full) } } }"""
    sockets = [ada.socket().subscribe(query, id=chat.id, full=full) for full in (True, False)]
    model.next_call().say("Hi")

    texts = [next(event for event in iter(socket.event, None) if "words" in event) for socket in sockets]

    assert texts == [
        {"kind": "TextAppended", "words": "Hi", "at": 0},
        {"kind": "TextAppended", "words": "Hi"},
    ]


def test_the_transcript_pages_both_ways(ada, echo):
    chat = ada.start()
    for text in "ABC":
        chat.send(text)
    chat.until_status("IDLE")

    def page(**arguments):
        items = ada.query(
            """query ($id: ID!, $first: Int, $after: String, $last: Int, $before: String) {
            conversation(id: $id) {
                items(first: $first, after: $after, last: $last, before: $before) {
                    edges { cursor node { position } } pageInfo { hasPreviousPage hasNextPage }
            } } }""",
            id=chat.id,
            **arguments,
        )["conversation"]["items"]
        cursors.update({edge["node"]["position"]: edge["cursor"] for edge in items["edges"]})
        return [edge["node"]["position"] for edge in items["edges"]], *items["pageInfo"].values()

    cursors = {}
    assert page() == ([0, 1, 2, 3, 4, 5], False, False)
    assert page(last=2) == ([4, 5], True, False)
    assert page(last=3, before=cursors[4]) == ([1, 2, 3], True, True)
    assert page(first=2) == ([0, 1], False, True)
    assert page(after=cursors[1], before=cursors[4]) == ([2, 3], True, True)
    assert page(first=9, after=cursors[5]) == ([], True, False)
