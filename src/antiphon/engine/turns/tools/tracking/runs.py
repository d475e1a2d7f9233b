import math

from pydantic import Field

from antiphon.engine.projects.tracking.sources import Sources
from antiphon.engine.turns.tools.tool import Call, Outcome, Result, Tool, tool
from antiphon.engine.turns.tools.tracking.scope import RESULT_CHARACTERS, InProject, InSteps, Name, scope_of
from antiphon.trackers.describe import runs as describe
from antiphon.trackers.describe.metrics import describe_histories
from antiphon.trackers.describe.text import fitted
from antiphon.trackers.tracker import read_pages
from antiphon.trackers.values import Run

_MOST_LISTED = 10_000
_A_PAGE = 20


class Listing(InProject):
    query: Name = ""
    """Part of a run's name."""
    sort_by: Name | None = None
    """A metric. Runs come by its last value, the lowest first; without it, the newest first."""
    highest_first: bool = False
    skip: int = Field(0, ge=0, lt=_MOST_LISTED)


class Compared(InProject):
    runs: list[Name] = Field(min_length=1, max_length=10)
    """Names or ids."""


class Histories(InSteps):
    runs: list[Name] = Field(min_length=1, max_length=12)
    """Names or ids."""
    metrics: list[Name] = Field(min_length=1, max_length=12)


def run_tools(sources: Sources) -> list[Tool]:
    async def list_runs(arguments: Listing, call: Call) -> Outcome:
        """List or search the project's ML runs, with their last metric values."""
        metric, skip = arguments.sort_by, arguments.skip
        count = _MOST_LISTED if metric else skip + _A_PAGE + 1
        async with scope_of(sources, arguments, call) as scope:
            if arguments.query:
                runs = list(await scope.tracker.search_runs(arguments.query, min(count, 500)))
            else:
                runs = list((await read_pages(scope.tracker.runs, count)).entries)
        lines = [f"Only the newest {_MOST_LISTED:,} runs were sorted."] if len(runs) == _MOST_LISTED else []
        if metric:
            runs.sort(key=lambda run: _rank(run, metric, -1 if arguments.highest_first else 1))
        shown = runs[skip : skip + _A_PAGE]
        rows = (describe.run_line(run, metric) for run in shown)
        lines.append(
            fitted(rows, len(shown), RESULT_CHARACTERS, "\n") if shown else "There are no such runs."
        )
        if len(runs) > skip + _A_PAGE:
            lines.append(f"There are more: skip {skip + _A_PAGE}.")
        return Result("\n".join(lines))

    async def compare_runs(arguments: Compared, call: Call) -> Outcome:
        """Read runs' config and last metric values side by side, differences first. One run will do."""
        async with scope_of(sources, arguments, call) as scope:
            runs = await scope.runs(arguments.runs)
        return Result(
            describe.compare_runs(runs) if runs[1:] else describe.describe_run(runs[0], RESULT_CHARACTERS)
        )

    async def read_metrics(arguments: Histories, call: Call) -> Outcome:
        """Read metrics' histories: extremes, sharpest changes, and a sample that keeps spikes.

        Narrow the steps to see every point.
        """
        async with scope_of(sources, arguments, call) as scope:
            runs, metrics = await scope.runs(arguments.runs), list(dict.fromkeys(arguments.metrics))
            return Result(await describe_histories(scope.tracker, runs, metrics, arguments.steps, points=240))

    return [
        tool(list_runs, needs_project=True),
        tool(compare_runs, needs_project=True),
        tool(read_metrics, needs_project=True),
    ]


def _rank(run: Run, metric: str, sign: int) -> float:
    last = run.summary.get(metric)
    return sign * last.value if last and math.isfinite(last.value) else math.inf
