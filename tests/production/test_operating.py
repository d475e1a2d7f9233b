import json

import pytest

from tests.production.scraping import METRICS_TOKEN, scrape
from tests.support import documents
from tests.support.storage import sql
from tests.support.waiting import eventually

SECRET = "the-secret-word"


@pytest.mark.once
def test_metrics_are_off_without_a_token_and_need_that_token(serve):
    server = serve(metrics_token=None)
    ada = server.client("ada")
    assert ada.http.get("/metrics").status_code == 404

    server.restart(metrics_token=METRICS_TOKEN)

    assert ada.http.get("/metrics").status_code == 401
    assert scrape(server)["antiphon_turns_running"] == 0


@pytest.mark.once
def test_metrics_count_turns_tokens_subscriptions_and_errors(server, ada, model):
    chat = ada.start("A")
    call = model.next_call()
    assert scrape(server)["antiphon_turns_running"] == 1
    call.say("a")
    call.finish(input_tokens=70, output_tokens=3)
    chat.until_status("IDLE")
    ada.raw("{")

    expected = {
        "antiphon_turns_ended_total completed": 1,
        "antiphon_model_tokens_total input": 70,
        "antiphon_model_tokens_total output": 3,
        "antiphon_subscriptions": 1,
        "antiphon_errors_total GRAPHQL_PARSE_FAILED": 1,
        "antiphon_operation_seconds_count mutation": 1,
    }
    samples = scrape(server)
    assert {name: samples.get(name) for name in expected} == expected


def test_the_fullest_log_is_json_and_holds_no_token_and_nothing_that_anyone_wrote(spawn, model, place):
    node = spawn(log_format="json", log_level="debug")
    ada = node.client("ada")
    chat = ada.start(SECRET)
    call = model.next_call()
    call.say(SECRET)
    call.fail(400, SECRET)
    chat.until_status("IDLE")
    ada.http.get("/graphql", params={"query": f'{{ searchConversations(query: "{SECRET}") {{ nope }} }}'})
    # PostgreSQL's error for a broken constraint quotes the row.
    sql(place, "CREATE UNIQUE INDEX one_context ON project (context)")
    project = {"name": SECRET, "context": SECRET}
    ada.do("createProject", **project)
    [error] = ada.raw(documents.mutation("createProject"), input=project)["errors"]

    lines = [json.loads(line) for line in node.process.printed()[1].splitlines()]
    [logged] = [line for line in lines if error["extensions"]["errorId"] in line["message"]]
    assert (logged["level"], "IntegrityError" in logged["trace"]) == ("error", True)
    assert [line for line in lines if SECRET in str(line) or ada.token in str(line)] == []


def test_old_notifications_are_pruned_and_only_a_device_that_missed_them_resyncs(server, ada, echo, place):
    away, present = ada.inbox(), ada.inbox()
    away.disconnect()
    kept = ada.start("A").until_status("IDLE")
    ada.do("deleteConversation", conversationId=ada.do("createConversation")["conversation"]["id"])
    present.check()
    for table in ("notification", "tombstone"):
        sql(place, f"UPDATE {table} SET created_at = '2000-01-01 00:00:00+00:00'")

    server.restart()
    eventually(lambda: not sql(place, "SELECT id FROM notification UNION SELECT id FROM tombstone"))
    for replica in ada.replicas:
        replica.connect()

    assert away.next_event()["__typename"] == "ResyncRequired"
    kept.send("B")
    assert kept.until_status("IDLE").said == ["A", "Re: A", "B", "Re: B"]
    assert present.check().of_type("ResyncRequired") == []
    assert away.check().notifications == [("REPLIED", "Re: B")]
