"""Weave's calls as spans, and those that `weave.Evaluation` makes as examples."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from antiphon.trackers.describe.text import flattened
from antiphon.trackers.records import SpanRecord, TrialRecord, shallow_json, tidy_name, token_count
from antiphon.trackers.values import key_of_inputs

Call = Mapping[str, Any]

EVALUATE = "Evaluation.evaluate"
PREDICT_AND_SCORE = "Evaluation.predict_and_score"
# Weave gives no column of a dataset a meaning. These are the usual names for the right answer.
_EXPECTED = ("expected", "expected_output", "target", "label", "answer", "ground_truth", "reference")


def op_name(call: Call) -> str:
    """From a reference such as `weave:///team/project/op/predict:DIGEST`."""
    name = str(call.get("op_name") or "")
    return name.rpartition("/op/")[2].rpartition(":")[0] if name.startswith("weave:///") else name


def call_name(call: Call) -> str:
    return tidy_name(call.get("display_name") or op_name(call))


def span_of(call: Call) -> SpanRecord:
    attributes = dict(call.get("attributes") or {})
    about_the_client = attributes.pop("weave", None) or {}
    started_at, ended_at = call.get("started_at"), call.get("ended_at")
    return SpanRecord.from_client(
        id=call["id"],
        parent_id=call.get("parent_id") or None,
        name=call_name(call),
        kind=tidy_name(about_the_client.get("kind"), "").upper() or None,
        started_at=started_at,
        ended_at=ended_at,
        inputs=shallow_json(call.get("inputs")),
        outputs=shallow_json(call.get("output")),
        error=_error(call.get("exception")),
        attributes=shallow_json(
            {key: value for key, value in attributes.items() if not key.startswith("_weave")}
        ),
        **_usage(call),
    )


def _error(exception: object) -> str | None:
    if not exception:
        return None
    with suppress(ValueError, TypeError, KeyError):
        described = json.loads(str(exception))
        return f"{described['type']}: {described['message']}"
    return str(exception)


def _usage(call: Call) -> dict[str, Any]:
    """From the call's own output. Its summary would also count the tokens of the calls inside it."""
    output = call.get("output")
    if not (isinstance(output, Mapping) and isinstance(usage := output.get("usage"), Mapping)):
        return {}
    return {
        "model": tidy_name(output.get("model"), "") or None,
        "input_tokens": token_count(usage.get("prompt_tokens", usage.get("input_tokens"))),
        "output_tokens": token_count(usage.get("completion_tokens", usage.get("output_tokens"))),
    }


def example_of(call: Call) -> TrialRecord:
    """From a finished call of `PREDICT_AND_SCORE` whose references have been replaced by their values."""
    row = inputs = shallow_json((call.get("inputs") or {}).get("example"))
    expected = None
    if isinstance(row, dict) and (column := next((name for name in _EXPECTED if name in row), None)):
        expected, inputs = row[column], {key: value for key, value in row.items() if key != column}
    output = shallow_json(call.get("output"))
    result = output if isinstance(output, dict) else {}
    scores = flattened(result["scores"]) if isinstance(result.get("scores"), dict) else {}
    return TrialRecord(
        evaluation=call["parent_id"],
        trial=call["id"],
        example=key_of_inputs(inputs),
        inputs=inputs,
        expected=expected,
        prediction=result.get("output", result.get("model_output")),
        scores={
            tidy_name(name): json.dumps(value) if isinstance(value, dict | list) else value
            for name, value in scores.items()
        },
        trace=call["trace_id"],
    )
