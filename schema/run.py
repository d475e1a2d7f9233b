import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from antiphon.engine.core.refusal import Code, Refusal
from antiphon.schema.describe import argument, attribute, column, describe_enum, field, object_type
from antiphon.schema.node import Node
from antiphon.schema.tracked import Tracked, answer
from antiphon.trackers import values
from antiphon.trackers.series import FEWEST_SAMPLED_POINTS, LARGEST_STEP, StepRange, finite_or_none
from antiphon.trackers.tracker import Tracker
from antiphon.trackers.values import RunState

MOST_POINTS = 5000

describe_enum(
    RunState,
    "Where a run stands.",
    RUNNING="It has not reported an end.",
    FINISHED="It ran to its end.",
    FAILED="It ended with an error.",
    KILLED="Someone stopped it.",
)


@object_type
class MetricSummary:
    """A metric's last point."""

    metric: str = attribute("The metric's name.")
    step: float = attribute("A whole number. Steps are Floats throughout, since they can outgrow an Int.")
    value: float | None = attribute("Null for NaN and infinity.")


@object_type
class MetricHistory:
    """A metric over steps. If it was sampled, each stretch keeps its lowest and highest point."""

    metric: str = attribute("The metric's name.")
    steps: list[float] = attribute("In rising order.")
    values: list[float | None] = attribute("One for each step. NaN and infinity are null: draw a gap.")
    point_count: int = attribute("How many points there are in the range, before sampling.")


@object_type
class Run(Tracked, Node):
    """One run of an ML experiment."""

    prefix = "run"
    row: strawberry.Private[values.Run]
    name: str = column("What the @ picker shows.")
    state: RunState = column("Where it stands.")
    started_at: datetime = column("When it started or, if that is not known, when it was imported.")
    ended_at: datetime | None = column("Null while it runs, or if it is not known.")
    config: JSON = column("Its settings, as an object.")

    @field
    def summary(self) -> list[MetricSummary]:
        """The last point of each of its metrics."""
        return [
            MetricSummary(metric=metric, step=last.step, value=finite_or_none(last.value))
            for metric, last in self.row.summary.items()
        ]

    @field
    async def history(
        self,
        metric: Annotated[str, argument("A metric of `summary`. Any other has no points.")],
        first_step: Annotated[float | None, argument("Leave out earlier steps.")] = None,
        last_step: Annotated[float | None, argument("Leave out later steps.")] = None,
        max_points: Annotated[int, argument("From 5 to 5,000. A longer history is sampled.")] = 1000,
    ) -> MetricHistory | None:
        """Null, with an error, if the tracker is down."""
        if not FEWEST_SAMPLED_POINTS <= max_points <= MOST_POINTS:
            raise Refusal(Code.INVALID, f"`maxPoints` must be from {FEWEST_SAMPLED_POINTS} to {MOST_POINTS}.")
        series = await answer(
            self.origin.tracker.history(self.row.key, metric, _step_range(first_step, last_step))
        )
        shown = series.sampled(max_points)
        return MetricHistory(
            metric=metric,
            steps=shown.steps.tolist(),
            values=shown.values_with_gaps(),
            point_count=len(series),
        )

    @classmethod
    async def read(cls, tracker: Tracker, keys: Sequence[str]) -> Mapping[str, values.Run]:
        return await tracker.runs_by_key(keys)


def _step_range(first: float | None, last: float | None) -> StepRange:
    """The whole steps between two numbers."""

    def within_reach(step: float) -> float:
        return max(-LARGEST_STEP, min(LARGEST_STEP, step))

    return StepRange(
        None if first is None else math.ceil(within_reach(first)),
        None if last is None else math.floor(within_reach(last)),
    )
