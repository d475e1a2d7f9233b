from datetime import UTC, datetime, timedelta

import pytest

from antiphon.models.transcript import Item
from tests.trackers.lab import Lab


def instructions(call):
    return call.body["messages"][0]["content"]


def test_the_agent_knows_the_date_the_user_and_the_project_and_later_requests_start_alike(ada, server, model):
    lab = Lab(ada)
    for rate in 0.1, 0.2:
        lab.run(f"run {rate}", {"lr": rate, "seed": 1}, loss=[1])
    lab.evaluation("v1", a="A")
    chat, first = ada.start("Hello", projectId=lab.id), model.next_call()
    told = instructions(first)
    assert told.startswith("You help an ML engineer")
    assert f'{datetime.now(UTC).date()} (UTC). The user\'s name is "ada".' in told
    assert (
        '2 runs, 0 traces and 1 evaluations.\nMetrics: "loss"\nConfig that varies: "lr" (0.1, 0.2)\n' in told
    )

    lab.run("later", {"lr": 3})
    chat.send("Tomorrow")
    first.reply("Hi")
    second = model.next_call()
    assert second.body["messages"][:2] == first.body["messages"]
    chat.disconnect()  # It would hear nothing of the change below.
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    server.run(lambda: Item.filter(text="Tomorrow").update(created_at=tomorrow))
    second.use_tool("list_runs", {})
    second.finish()
    assert f"The date is now {tomorrow:%A, %Y-%m-%d} (UTC).\n</notice>\n\nTomorrow" in model.next_call().text


@pytest.mark.settings(agents={"default": {"prompt": "Speak like a pirate."}})
def test_an_operators_own_prompt_is_kept(ada, model):
    ada.start("Hello")
    told = instructions(model.next_call())
    assert (told.startswith("Speak like a pirate."), "ML engineer" in told) == (True, False)
