"""Fills an MLflow server through MLflow's own client. This runs in MLflow's virtual environment."""

import math
from contextlib import suppress

import mlflow
from mlflow.entities import Feedback, Metric
from mlflow.genai import scorer

LONG_QUESTION = "Why? " * 400 + "And 5+5?"
CASES = [
    {"inputs": {"question": question}, "expectations": {"expected_response": answer}}
    for question, answer in [("2+2?", "4"), ("3+3?", "6"), (LONG_QUESTION, "10")]
]


@scorer
def exact(outputs, expectations):
    return Feedback(value=outputs == expectations["expected_response"], rationale="Compared as text.")


@scorer
def broken(outputs):
    raise RuntimeError("no judge")


def log_history(run, metric, values):
    points = [Metric(metric, value, 1_700_000_000_000 + step, step) for step, value in enumerate(values)]
    mlflow.MlflowClient().log_batch(run.info.run_id, metrics=points)


mlflow.set_experiment("private")
with mlflow.start_run(run_name="secret") as run:
    log_history(run, "loss", [7.0])
with mlflow.start_span("secret"):
    pass

mlflow.set_experiment("spirals")
with mlflow.start_run(run_name="baseline") as run:
    mlflow.log_params({"lr": 0.1, "optimizer": "sgd"})
    log_history(run, "train/loss", [50.0 if step == 600 else 1 / (step + 1) for step in range(900)])
with suppress(FloatingPointError), mlflow.start_run(run_name="diverged") as run:
    mlflow.log_params({"lr": 10, "optimizer": "sgd"})
    log_history(run, "train/loss", [0.0, math.inf, -math.inf, math.nan])
    raise FloatingPointError
mlflow.MlflowClient().create_run(run.info.experiment_id, run_name="still going")
with mlflow.start_run(run_name="deleted") as run:
    pass
mlflow.delete_run(run.info.run_id)

with mlflow.start_span("answer", span_type="CHAIN") as outer:
    outer.set_inputs({"question": "héllo"})
    with suppress(ValueError), mlflow.start_span("look up", span_type="TOOL") as inner:
        inner.set_inputs({"terms": [1, None, 2.5, True]})
        inner.set_attribute("index", "main")
        raise ValueError("no such page")
    outer.set_outputs("42")

mlflow.set_experiment("sums")
with mlflow.start_run(run_name="always four"):
    mlflow.genai.evaluate(CASES, predict_fn=lambda question: "4", scorers=[exact, broken])
with mlflow.start_run(run_name="recorded") as run:
    answers = ["5", "6", "10"]
    recorded = [case | {"outputs": answer} for case, answer in zip(CASES, answers, strict=True)]
    mlflow.genai.evaluate(recorded, scorers=[exact])
# This is how clients before 3.11 marked an evaluation.
mlflow.MlflowClient().delete_tag(run.info.run_id, "mlflow.runType")
mlflow.MlflowClient().set_tag(run.info.run_id, "mlflow.run.isEval", "true")
with mlflow.start_run(run_name="not an evaluation"):
    pass
mlflow.flush_trace_async_logging()
