import pytest

from tests.ingest.scripts import walled_in
from tests.support.servers import ServerProcess
from tests.trackers import wandb_server
from tests.trackers.lab import Lab


@pytest.mark.once
@pytest.mark.long
def test_a_project_reads_a_wandb_server_through_the_official_packages(settings, stack, monkeypatch, tmp_path):
    for name, value in (stack.enter_context(walled_in()) | {"WANDB_DIR": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    url = wandb_server.start(stack)
    monkeypatch.setenv("WANDB_BASE_URL", url)
    tracker = {"kind": "wandb", "url": url, "token": wandb_server.KEY, "users": ["*"], "timeout_seconds": 120}
    trackers = {"team": tracker, "wrong": tracker | {"token": "w" * 40}}
    lab = Lab(stack.enter_context(ServerProcess(**settings, trackers=trackers)).client())
    ada = lab.client
    ada.http.timeout = 150

    assert (
        ada.refusal("setProjectTracker", projectId=lab.id, tracker="team", experiment="team/none")
        == "NOT_FOUND"
    )
    [error] = ada.attempt(
        "setProjectTracker", "", projectId=lab.id, tracker="wrong", experiment="team/vision"
    )["userErrors"]
    assert "refused this server's API key" in error["message"]
    ada.do("setProjectTracker", projectId=lab.id, tracker="team", experiment="team/vision")

    running, crashed, _ = lab.list("runs", "key state config endedAt summary { metric value }")
    assert (running["endedAt"], crashed["state"], crashed["config"]) == (None, "CRASHED", {"lr": 0.2})
    assert crashed["summary"] == [{"metric": "loss", "value": 2}, {"metric": "val.acc", "value": None}]
    assert lab.find("runs", None) == ["run-3", "run-2", "run-1"]
    assert lab.find("runs", {"tags": ["odd"]}, {"by": "CONFIG", "key": "lr"}) == ["run-1", "run-3"]
    assert lab.points("run-1") == {0: 3, 1: 2, 2: 1}
    assert lab.history(lab.search("run-1")[0]["id"], **{"from": 1, "to": 1})["values"] == [2]
    assert lab.find("traces", {"attributes": [{"key": "plan", "value": "free"}], "hasFailed": True}) == [
        "answer"
    ]
    assert lab.list("traces", "spans { error }")[0]["spans"] == [{"error": "KeyError: gone"}, {"error": None}]
    assert lab.list(
        "evaluations", "name scores { name mean } examples { nodes { inputs expected prediction } }"
    ) == [
        {
            "name": "v1",
            "scores": [{"name": "exact", "mean": 1}],
            "examples": {"nodes": [{"inputs": {"q": "a"}, "expected": "A", "prediction": "A"}]},
        }
    ]
