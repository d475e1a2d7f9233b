import json

import psutil
import pytest

PIECE = "x" * 99_999 + "\n"
PIECES = 160
READERS = 12
EVENTS = """subscription ($id: ID!, $after: Int!) { conversationEvents(conversationId: $id, after: $after) {
    ... on TextAppended { offset text }
} }"""


def over_websocket(client, stack, variables):
    socket = client.socket(max_queue=1, ping_interval=None, close_timeout=0).subscribe(EVENTS, **variables)
    return iter(socket.event, None)


def over_sse(client, stack, variables):
    body = {"query": EVENTS, "variables": variables}
    opening = client.http.stream("POST", "/graphql", json=body, headers={"Accept": "text/event-stream"})
    lines = stack.enter_context(opening).iter_lines()
    return (json.loads(line[5:])["data"]["conversationEvents"] for line in lines if line.startswith("data:"))


def read_text(events, held, until):
    """Returns the length that the reader then holds."""
    while held < until:
        if event := next(events):
            assert event["offset"] == held
            held += len(event["text"])
    return held


@pytest.mark.parametrize("subscribe", [over_websocket, over_sse])
@pytest.mark.settings(limits={"reply_characters": 10**8}, tick_seconds=0.002)
def test_subscribers_that_never_read_hold_up_no_one_cost_little_and_catch_up(node, model, stack, subscribe):
    ada = node.client()
    sent = ada.do("sendMessage", text="Go")["conversation"]
    variables = {"id": sent["id"], "after": sent["sequence"]}
    keen, *idle = (subscribe(ada, stack, variables) for _ in range(1 + READERS))
    call, server = model.next_call(), psutil.Process(node.process.pid)
    before, held = server.memory_info().rss, 0

    for count in range(1, PIECES + 1):
        call.think(PIECE)
        held = read_text(keen, held, count * len(PIECE))

    # The server holds the open reply once. To hold it for each reader would take three times the bound.
    assert server.memory_info().rss - before < READERS * held / 3
    assert read_text(idle[0], 0, held) == held
    node.kill()
