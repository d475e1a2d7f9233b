import json

import pytest

from tests.production.scraping import scrape
from tests.support import documents
from tests.support.sockets import Socket
from tests.support.waiting import eventually

NAME = "{ viewer { name } }"


@pytest.mark.once
@pytest.mark.settings(limits={"body_bytes": 1000})
def test_a_body_or_a_frame_past_the_limit_is_refused(ada):
    def body(size):
        return json.dumps({"query": NAME}).ljust(size).encode()

    def post(content):
        return ada.http.post("/graphql", content=content, headers={"Content-Type": "application/json"})

    assert post(body(1000)).status_code == 200
    for content in (body(1001), iter([body(600), body(600)])):  # The second has no Content-Length.
        response = post(content)
        assert response.status_code == 413
        assert response.json()["errors"][0]["extensions"]["code"] == "REQUEST_TOO_LARGE"
    assert ada.socket().subscribe(NAME.ljust(1001)).close_code() == 1009


@pytest.mark.once
@pytest.mark.settings(limits={"query_depth": 4, "query_aliases": 2, "query_cost": 100, "query_tokens": 60})
def test_an_operation_past_a_limit_is_refused_with_the_cause_and_one_at_it_runs(ada):
    paged = "query ($n: Int! = 50) { conversations(first: $n) { nodes { id } } }"
    for cause, allowed, refused in [
        (
            "depth",
            "{ conversations(first: 1) { nodes { agent { id } } } }",
            "{ conversations(first: 1) { edges { node { ... on Conversation { agent { id } } } } } }",
        ),
        ("aliases", "{ viewer { a: id b: id } }", "{ viewer { a: id b: id c: id } }"),
        ("cost", paged.replace("50", "49"), paged),
        ("tokens", f"{{ viewer {{ {'id ' * 55} }} }}", f"{{ viewer {{ {'id ' * 56} }} }}"),
    ]:
        assert ada.query(allowed)
        code, message = ada.error(refused)
        assert (code, cause in message) == ("LIMIT_REACHED", True), message
    assert ada.query(paged, n=49)


@pytest.mark.once
def test_a_document_that_multiplies_itself_is_refused_by_the_default_limits(ada):
    doubling = " ".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(100))
    for query in (
        f"{{ ...F0 }} {doubling} fragment F100 on Query {{ viewer {{ id }} }}",
        "{ conversations(first: 500) { nodes { items(first: 500) { nodes { id position } } } } }",
        "{ viewer " * 2000 + "}" * 2000,
    ):
        assert ada.error(query)[0] == "LIMIT_REACHED"


@pytest.mark.once
@pytest.mark.settings(limits={"requests_per_minute": 2})
def test_a_user_past_the_rate_is_refused_on_every_route_and_others_are_not(ada, bob):
    assert ada.query(NAME) == ada.query(NAME)

    assert ada.error(NAME)[0] == "RATE_LIMITED"
    assert ada.socket().subscribe(NAME).receive()["payload"][0]["extensions"]["code"] == "RATE_LIMITED"
    assert ada.http.post("/images", content=b"").status_code == 429
    assert bob.query(NAME)


@pytest.mark.once
@pytest.mark.settings(limits={"subscriptions_per_user": 1})
def test_subscriptions_are_counted_across_a_users_sockets(server, ada, bob):
    ada.inbox()
    bob.inbox()
    eventually(lambda: scrape(server)["antiphon_subscriptions"] == 2)

    refusal = ada.socket().subscribe(documents.INBOX_EVENTS, after=0).receive()

    assert refusal["payload"][0]["extensions"]["code"] == "LIMIT_REACHED"


@pytest.mark.once
@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
@pytest.mark.settings(limits={"authentication_seconds": 0.05})
def test_a_socket_that_never_signs_in_is_closed(server, stack, protocol):
    socket = Socket(server.url, protocol)
    stack.callback(socket.close)

    assert socket.close_code() == 4408


@pytest.mark.settings(limits={"running_turns": 2})
def test_a_free_place_goes_to_the_user_who_has_the_fewest(server, ada, bob, model):
    for text in ("A1", "A2", "A3"):
        ada.start(text)
    bob.start("B")
    calls = [model.next_call(), model.next_call()]
    eventually(lambda: scrape(server)["antiphon_turns_waiting"] == 2)

    calls[0].reply("Done")
    assert model.next_call().last_user_text == "B"
    calls[1].reply("Done")
    assert model.next_call().last_user_text == "A3"


@pytest.mark.settings(limits={"running_turns_per_user": 1})
def test_one_user_cannot_take_every_place(ada, bob, model):
    ada.start("A1")
    first = model.next_call()
    ada.start("A2")
    bob.start("B")

    assert model.next_call().last_user_text == "B"
    first.reply("Done")
    assert model.next_call().last_user_text == "A2"
