from collections import Counter

import pytest
from graphql import get_introspection_query

from tests.production.scraping import scrape
from tests.support.postgres import fetch
from tests.support.waiting import eventually

REACHABLE = "CREATE OR REPLACE FUNCTION reachable() RETURNS bool LANGUAGE plpgsql AS 'BEGIN {}; END'"


@pytest.mark.postgres
def test_a_tool_that_loses_the_database_tells_the_model_so_and_logs_no_error(ada, model, place):
    fetch(place["database"], REACHABLE.format("RETURN true"))
    fetch(place["database"], "ALTER TABLE network_grant RENAME TO hidden_grant")
    fetch(
        place["database"],
        "CREATE VIEW network_grant AS SELECT * FROM hidden_grant WHERE (SELECT reachable())",
    )
    chat = ada.start("Fetch it")
    call = model.next_call()

    fetch(place["database"], REACHABLE.format("RAISE cannot_connect_now"))
    call.use_tool("fetch_url", {"url": "https://pkg.test/"})
    call.finish()
    call = model.next_call()
    fetch(place["database"], REACHABLE.format("RETURN true"))

    assert "could not use its database" in call.messages[-1]["content"]
    call.reply("It will have to wait.")
    assert chat.until_status("IDLE").said[-1] == "It will have to wait."


@pytest.mark.postgres
def test_an_event_whose_fields_cannot_be_read_yet_waits_for_the_database(server, ada, place):
    chat = ada.start()
    chat.do("renameConversation", title="Before")
    fetch(place["database"], REACHABLE.format("RAISE cannot_connect_now"))
    fetch(place["database"], "ALTER TABLE agent RENAME TO hidden_agent")
    fetch(place["database"], "CREATE VIEW agent AS SELECT * FROM hidden_agent WHERE reachable()")

    ada.do("renameConversation", "", conversationId=chat.id, title="During")
    eventually(lambda: "antiphon_errors_total UNAVAILABLE" in scrape(server))
    fetch(place["database"], REACHABLE.format("RETURN true"))

    assert chat.next_event()["conversation"]["title"] == "During"


@pytest.mark.once
@pytest.mark.settings(limits={"subscriptions_per_user": 5})
def test_a_socket_that_asks_and_never_reads_cannot_pile_up_answers(server, ada):
    for number in range(20):
        ada.do("createMemory", "", name=f"memory-{number}", description="Long", text="x" * 30_000)
    socket = ada.socket(max_queue=1)

    for number in range(80):
        socket.subscribe("{ memories { nodes { text } } }", operation=str(number))

    eventually(lambda: "antiphon_errors_total LIMIT_REACHED" in scrape(server))
    endings = Counter()
    while endings["complete"] + endings["error"] < 80:
        endings[socket.receive()["type"]] += 1
    assert endings["next"] == endings["complete"] >= 5
    eventually(lambda: scrape(server)["antiphon_subscriptions"] == 0)


@pytest.mark.once
@pytest.mark.settings(limits={"anonymous_seconds": 0.0001})
def test_callers_without_a_token_share_a_little_processor_time_and_users_are_untouched(server, ada):
    stranger = server.client(token="none")
    assert stranger.query(get_introspection_query())["__schema"]["types"]

    assert stranger.error(get_introspection_query())[0] == "RATE_LIMITED"
    assert ada.query(get_introspection_query())["__schema"]["types"]
