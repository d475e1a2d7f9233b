import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.documents import ROOT
from tests.trackers.lab import Agent

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())


def everything(lab):
    runs = lab.list("runs", 'id state startedAt config history(metric: "loss") { steps values }')
    return (
        runs,
        lab.list("traces", "id"),
        lab.list("evaluations", "scores { mean } examples { nodes { key } }"),
    )


def test_an_import_can_be_run_twice_without_doubling(server, lab):
    assert lab.search("warm") == []
    done = server.command("import", *SAMPLES, "--project", "Spirals")
    assert (
        done.stdout
        == f'Imported 6 runs, 18 points, 1 trace, 1 evaluation, 1 example into "Spirals" ({lab.id}).\n'
    )
    assert '"phase" was left out' in done.stderr
    assert lab.points("cold", "train/loss") == {0: 2.31, 2000: 1234.5, 3000: None}
    before = everything(lab)
    assert server.command("import", *SAMPLES, "--project", lab.id).stdout == done.stdout
    assert everything(lab) == before


def test_a_fault_in_the_last_file_imports_nothing(server, ada, tmp_path):
    (tmp_path / "bad.csv").write_text("step,loss\n0,1\n1,oops\n")
    done = server.command("import", *SAMPLES, tmp_path / "bad.csv", "--project", "New", "--user", "ada")
    assert done.returncode == 1
    assert (
        done.stderr
        == f'{tmp_path}/bad.csv, line 3: in "loss", "oops" is not a number.\nNothing was imported.\n'
    )
    assert ada.query("{ projects { nodes { id } } }")["projects"]["nodes"] == []


def test_a_long_import_merges_with_the_points_that_a_run_has(server, lab, tmp_path):
    run = lab.run("long")
    logged = dict.fromkeys(range(-1001, 141_000, 47), -1)
    lab.log(run, "loss", logged)
    imported = {step: step for step in range(0, 140_000, 2)}
    rows = "".join(f"{step},{value}\n" for step, value in reversed(imported.items()))
    (tmp_path / "long.csv").write_text(f"step,loss\n0,7\n{rows}")

    done = server.command("import", tmp_path / "long.csv", "--project", "Spirals")

    assert done.stderr.splitlines() == [
        "1 point repeated a step of a metric. The last of each stands.",
        f'In "long", the import replaced {len(logged.keys() & imported):,} points that had another value.',
    ]
    found = []
    for start in range(-2000, 142_000, 9000):
        history = lab.history(run, **{"from": start, "to": start + 8999})
        found += zip(history["steps"], history["values"], strict=True)
    assert found == sorted((logged | imported).items())
    assert lab.list("runs", "state summary { step }") == [
        {"state": "RUNNING", "summary": [{"step": max(logged)}]}
    ]


def test_an_example_in_two_files_counts_once(server, lab, tmp_path):
    lab.evaluation("v1", a="A")
    for name, score in ("first", 1e200), ("second", 0.5):
        (tmp_path / name).write_text(f'{{"evaluation": "v1", "inputs": "b", "scores": {{"exact": {score}}}}}')
    done = server.command("import", tmp_path / "first", tmp_path / "second", "--project", "Spirals")
    assert done.stderr == "1 line repeated a trace or an example. The last of each stands.\n"
    assert lab.list("evaluations", "scores { mean }") == [{"scores": [{"mean": 0.75}]}]


def test_an_import_into_a_run_that_is_being_logged_to_loses_no_point(server, lab, tmp_path):
    run, logged = lab.run("live"), 0
    (tmp_path / "live.csv").write_text("step,loss\n" + "".join(f"{-n},1\n" for n in range(1, 50_001)))
    with ThreadPoolExecutor() as pool:
        importing = pool.submit(server.command, "import", tmp_path / "live.csv", "--project", "Spirals")
        while not importing.done():
            lab.log(run, "loss", {logged: 0})
            logged += 1
    refusal = 'Something else wrote to "live" meanwhile. Run the import again.\n'
    outcome = importing.result().stderr, lab.history(run)["pointCount"] - logged
    assert outcome in [(refusal, 0), ("", 50_000)]


@pytest.mark.once
def test_an_unknown_project_is_not_made_by_a_slip(server, lab):
    done = server.command("import", SAMPLES[0], "--project", "Spiral")
    assert done.stderr == 'There is no project "Spiral". To make it, name its owner with --user.\n'


@pytest.mark.once
def test_the_example_script_makes_a_project_whose_spike_the_agent_can_explain(server, ada, model, tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/train.py", tmp_path], check=True, capture_output=True)
    files = tmp_path / "metrics.csv", tmp_path / "records.jsonl"
    assert "4 runs" in server.command("import", *files, "--project", "Example", "--user", "ada").stdout
    [project] = ada.query("{ projects { nodes { id } } }")["projects"]["nodes"]

    ada.start("Why does the loss spike?", projectId=project["id"])
    agent = Agent(model)

    assert '"restart_step": null | 2000' in agent.use("compare_runs", runs=["baseline", "warm-restart"])
    losses = agent.use("read_metrics", runs=["warm-restart"], metrics=["loss"])
    assert int(losses.partition("highest ")[2].partition(";")[0].split()[-1]) > 2000
