"""What travels on the wire, for clients of which we have no copy."""

import hashlib
import json
from email import message_from_bytes

import pytest
from websockets.exceptions import InvalidStatus

from antiphon.server.graphql import keep_alive
from tests.support import documents
from tests.support.sockets import LEGACY, WAIT_SECONDS, Socket

pytestmark = pytest.mark.once

CURRENT = "graphql-transport-ws"
SSE = "text/event-stream"
MULTIPART = 'multipart/mixed;subscriptionSpec="1.0", application/json'
INBOX = {"query": "subscription { inboxEvents(after: 0) { sequence } }"}
VIEWER = {"query": "{ viewer { name } }"}
APP, STRANGER = "https://app.example", "https://other.example"


@pytest.fixture
def quick_keep_alives(monkeypatch):
    monkeypatch.setattr(keep_alive, "SOCKET_SECONDS", 0.02)
    monkeypatch.setattr(keep_alive, "STREAM_SECONDS", 0.02)


def open_stream(client, accept, body=INBOX):
    return client.http.stream("POST", "/graphql", json=body, headers={"Accept": accept})


def parts(response):
    """As a MIME library reads them."""
    message = message_from_bytes(
        f"Content-Type: {response.headers['content-type']}\r\n\r\n".encode() + response.read()
    )
    assert not message.defects
    return [json.loads(part.get_payload()) for part in message.get_payload()]


@pytest.mark.parametrize(("protocol", "beat"), [(CURRENT, "ping"), (LEGACY, "ka")])
def test_an_idle_socket_gets_messages_that_a_script_can_see(quick_keep_alives, ada, protocol, beat):
    connection = ada.socket(protocol).connection
    assert [json.loads(connection.recv(WAIT_SECONDS)) for _ in range(3)] == [{"type": beat}] * 3


@pytest.mark.parametrize(("accept", "beat"), [(SSE, ":"), (MULTIPART, "{}")])
def test_an_idle_stream_gets_heartbeats(quick_keep_alives, ada, accept, beat):
    with open_stream(ada, accept) as response:
        assert response.headers["x-accel-buffering"] == "no"
        beats = (line for line in response.iter_lines() if line == beat)
        assert [next(beats) for _ in range(3)] == [beat] * 3


def test_a_deletion_completes_both_kinds_of_stream(ada):
    chat = ada.start()
    body = {"query": documents.CONVERSATION_EVENTS, "variables": {"id": chat.id, "after": chat.sequence}}
    with open_stream(ada, SSE, body) as events, open_stream(ada, MULTIPART, body) as multipart:
        chat.do("deleteConversation")
        deleted = {"data": {"conversationEvents": chat.events[-1]}}
        assert parts(multipart) == [{}, {"payload": deleted}]
        _, result, completion, _ = events.read().decode().split("\n\n")
    assert json.loads(result.removeprefix("event: next\ndata: ")) == deleted
    assert completion == "event: complete\ndata:"


@pytest.mark.parametrize("code", ["UNAUTHENTICATED", "UNAVAILABLE"])
def test_a_revoked_token_or_a_shutdown_ends_streams_without_completing_them(server, ada, code):
    sockets = [ada.socket(protocol).subscribe(INBOX["query"]) for protocol in (CURRENT, LEGACY)]
    with open_stream(ada, SSE) as events, open_stream(ada, MULTIPART) as multipart:
        if code == "UNAVAILABLE":
            server.stop()
        else:
            assert server.command("token", "revoke", ada.token).returncode == 0
        assert b"event:" not in events.read()
        last = parts(multipart)[-1]
    assert (last["payload"], last["errors"][0]["extensions"]["code"]) == (None, code)
    assert {socket.close_code() for socket in sockets} == {1012 if code == "UNAVAILABLE" else 4403}


def test_a_stream_without_a_token_says_so_and_completes(server):
    stranger = server.client(token="wrong")
    with open_stream(stranger, SSE) as events, open_stream(stranger, MULTIPART) as multipart:
        assert parts(multipart)[-1]["payload"]["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"
        assert b"UNAUTHENTICATED" in events.read()
        assert "event: complete" in events.text


@pytest.mark.settings(limits={"subscriptions_per_user": 1})
@pytest.mark.parametrize("accept", [SSE, MULTIPART])
def test_a_client_that_leaves_frees_its_subscription(ada, accept):
    ada.do("createConversation")

    def first_result():
        with open_stream(ada, accept) as response:
            return next(line for line in response.iter_lines() if '"data"' in line or '"errors"' in line)

    assert "sequence" in first_result()
    assert any("sequence" in first_result() for _ in range(200))


@pytest.mark.parametrize(
    ("accept", "answered"),
    [
        (f"application/graphql-response+json, {SSE}, multipart/mixed", "application/graphql-response+json"),
        (MULTIPART, "application/json"),
        ("multipart/mixed;deferSpec=20220824, application/json", "application/json"),
        ("Text/Event-Stream", SSE),
    ],
)
def test_a_query_is_streamed_only_to_a_client_that_takes_nothing_else(ada, accept, answered):
    response = ada.http.get("/graphql", params=VIEWER, headers={"Accept": accept})
    assert response.headers["content-type"].startswith(answered)
    assert '{"data":{"viewer":{"name":"ada"}}}' in response.text


@pytest.mark.parametrize("accept", ["application/json", SSE])
def test_a_mutation_by_get_changes_nothing(ada, accept):
    mutation = "mutation { createConversation(input: {}) { userErrors { code } } }"
    assert (
        "METHOD_NOT_ALLOWED"
        in ada.http.get("/graphql", params={"query": mutation}, headers={"Accept": accept}).text
    )
    assert ada.query("{ conversations { nodes { id } } }")["conversations"]["nodes"] == []


def test_a_hash_stands_only_for_its_own_query(ada):
    digest = hashlib.sha256(VIEWER["query"].encode()).hexdigest()
    hashed = {"extensions": {"persistedQuery": {"version": 1, "sha256Hash": digest}}}
    assert ada.http.post("/graphql", json={"query": "{ agents { id } }", **hashed}).status_code == 400
    assert ada.http.post("/graphql", json=hashed).json()["errors"][0]["message"] == "PersistedQueryNotFound"
    answer = ada.http.post("/graphql", json=VIEWER | hashed).json()
    assert ada.http.post("/graphql", json=hashed).json() == answer == {"data": {"viewer": {"name": "ada"}}}


@pytest.mark.settings(origins=[APP])
def test_one_setting_admits_an_origin_over_http_and_websocket(server, ada):
    def allowed(origin):
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        responses = [
            ada.http.options("/graphql", headers={"Origin": origin, **asking}),
            ada.http.post("/graphql", json=VIEWER, headers={"Origin": origin}),
            ada.http.post("/graphql", json=VIEWER, headers={"Origin": origin, "Accept": SSE}),
            ada.http.post("/graphql", content="{", headers={"Origin": origin}),
        ]
        return {response.headers.get("access-control-allow-origin") for response in responses}

    assert (allowed(APP), allowed(STRANGER)) == ({APP}, {None})
    ada.socket(origin=APP)
    ada.socket(origin=server.url)
    with pytest.raises(InvalidStatus, match="403"):
        ada.socket(origin=STRANGER)


@pytest.mark.parametrize("protocol", [CURRENT, LEGACY])
def test_a_malformed_frame_closes_only_its_own_socket(ada, protocol):
    start, stop = ("start", "stop") if protocol == LEGACY else ("subscribe", "complete")
    messages = [
        None,
        [],
        {"type": []},
        {"type": start, "payload": VIEWER},
        {"type": start, "id": "1"},
        {"type": start, "id": {}, "payload": VIEWER},
        {"type": stop, "id": []},
    ]
    bystander = ada.socket(protocol)
    for frame in [*map(json.dumps, messages), "", "{", b"\xff", "[" * 100_000, "9" * 5_000]:
        socket = ada.socket(protocol)
        socket.connection.send(frame)
        assert socket.close_code() == 4400, frame[:50]
    assert bystander.subscribe(VIEWER["query"]).event() == {"name": "ada"}


@pytest.mark.parametrize("protocol", [CURRENT, LEGACY])
def test_a_bad_operation_leaves_the_socket_open(ada, protocol):
    socket = ada.socket(protocol)
    for number, query in enumerate(
        ["subscription {", "{ nothing }", 7, "query A { __typename } query B { a }"]
    ):
        assert socket.subscribe(query, operation=f"bad {number}").receive()["type"] == "error"
    assert socket.subscribe(VIEWER["query"]).event() == {"name": "ada"}


@pytest.mark.parametrize("protocol", [CURRENT, LEGACY])
def test_a_socket_takes_its_token_from_a_header_or_the_payload(server, ada, stack, protocol):
    def greet(payload, **options):
        socket = Socket(server.url, protocol, **options)
        stack.callback(socket.close)
        socket.send(type="connection_init", payload=payload)
        return socket

    bearer = {"authorization": f"Bearer {ada.token}"}
    for socket in (greet(bearer), greet({"headers": bearer}), greet(None, additional_headers=bearer)):
        assert socket.receive()["type"] == "connection_ack"
    assert greet(None).close_code() == greet({"authorization": "Bearer wrong"}).close_code() == 4403
