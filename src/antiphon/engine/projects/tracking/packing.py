"""How the built-in tracker's values are kept in its columns."""

import json
from fractions import Fraction

import numpy as np
from pydantic import TypeAdapter

from antiphon.models.tracking import TrackedEvaluation, TrackedRun
from antiphon.trackers.series import Series
from antiphon.trackers.values import Evaluation, Example, Point, Run, RunState, Span, Trace

TRACE = TypeAdapter(Trace)
SPANS = TypeAdapter(list[Span])
EXAMPLE = TypeAdapter(Example)


def pack_points(series: Series) -> bytes:
    return series.steps.astype("<i8").tobytes() + series.values.astype("<f8").tobytes()


def unpack_points(packed: bytes) -> Series:
    count = len(packed) // 16
    return Series(np.frombuffer(packed, "<i8", count), np.frombuffer(packed, "<f8", count, offset=8 * count))


def run_of(row: TrackedRun) -> Run:
    summary = {metric: Point(*last) for metric, last in json.loads(row.summary).items()}
    config = json.loads(row.config)
    return Run(row.name, row.name, RunState(row.state), row.started_at, row.ended_at, config, summary)


def evaluation_of(row: TrackedEvaluation) -> Evaluation:
    totals = json.loads(row.totals).items()
    means = {name: float(Fraction(total) / count) for name, (total, count) in totals if count}
    return Evaluation(row.name, row.name, row.created_at, means)
