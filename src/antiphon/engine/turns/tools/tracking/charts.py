from typing import Literal

from pydantic import Field, TypeAdapter

from antiphon.engine.core.change import Change
from antiphon.engine.core.ids import public_id
from antiphon.engine.core.payloads import ChartData
from antiphon.engine.core.refusal import Code, Refusal
from antiphon.engine.core.text import storable
from antiphon.engine.projects.tracking.sources import Sources
from antiphon.engine.turns.tools.tool import Call, Outcome, Result, Tool, tool
from antiphon.engine.turns.tools.tracking.scope import InSteps, Name, Scope, scope_of
from antiphon.trackers.charts import MOST_SERIES, Chart, evaluation_bars, line_chart, run_bars
from antiphon.trackers.describe.metrics import describe_steps
from antiphon.trackers.describe.text import fitted, literal

CHART = TypeAdapter(Chart)


class Drawing(InSteps):
    title: Name
    kind: Literal["line", "bar"] = "line"
    """Lines (the default) show metrics over steps; bars, runs' last values or evaluations' scores."""
    metrics: list[Name] = Field(min_length=1, max_length=MOST_SERIES)
    """For evaluations, the names of scores."""
    runs: list[Name] = Field([], max_length=MOST_SERIES)
    """Names or ids."""
    evaluations: list[Name] = Field([], max_length=MOST_SERIES)
    """In place of runs."""
    log_scale: bool = False
    """For lines."""


def chart_tools(sources: Sources) -> list[Tool]:
    async def draw_chart(arguments: Drawing, call: Call) -> Outcome:
        """Show the user a chart. Its numbers come straight from the tracker: you only name what to draw."""
        async with scope_of(sources, arguments, call) as scope:
            chart = await _chart(scope, arguments)
        project_id = public_id("project", scope.project.id)
        data = ChartData(project_id=project_id, chart=CHART.dump_python(chart, mode="json"))

        async def show(change: Change) -> Result:
            await change.add_item(data, text=storable(chart.title))
            labels = fitted((literal(series.label) for series in chart.series), len(chart.series), 1000)
            return Result(f"The user now sees the chart, with: {labels}.")

        return show

    return [tool(draw_chart, needs_project=True)]


async def _chart(scope: Scope, asked: Drawing) -> Chart:
    if bool(asked.runs) == bool(asked.evaluations):
        raise Refusal(Code.INVALID, "Name either runs or evaluations.")
    metrics = list(dict.fromkeys(asked.metrics))
    if asked.evaluations:
        evaluations = await scope.evaluations(asked.evaluations)
        _require_known(metrics, {name for each in evaluations for name in each.scores})
        return evaluation_bars(asked.title, evaluations, metrics)
    runs = await scope.runs(asked.runs)
    _require_known(metrics, {name for run in runs for name in run.summary})
    if asked.kind == "bar":
        return run_bars(asked.title, runs, metrics)
    if len(runs) * len(metrics) > MOST_SERIES:
        raise Refusal(Code.LIMIT_REACHED, f"A chart has at most {MOST_SERIES} lines. Draw several.")
    chart = await line_chart(
        scope.tracker, asked.title, runs, metrics, asked.steps, is_log_scale=asked.log_scale
    )
    if not chart.series:
        raise Refusal(Code.NOT_FOUND, f"There are no points in {describe_steps(asked.steps)}.")
    return chart


def _require_known(metrics: list[str], known: set[str]) -> None:
    for metric in metrics:
        if metric not in known:
            names = fitted(map(literal, sorted(known)), len(known), 1000)
            raise Refusal(Code.NOT_FOUND, f"None of them has {literal(metric)}. They have: {names}.")
