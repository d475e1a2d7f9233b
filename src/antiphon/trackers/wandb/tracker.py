"""One project on a W&B server as a project's tracker."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

from antiphon.trackers.picker import NameIndex
from antiphon.trackers.recent import Recent
from antiphon.trackers.records import shallow_json
from antiphon.trackers.scanning import MOST_SCANNED, Scanner, page_of
from antiphon.trackers.series import Series, StepRange
from antiphon.trackers.values import Page, Point, Run, RunState, strict_json
from antiphon.trackers.wandb.api import WandbApi
from antiphon.trackers.wandb.rows import numbers_in
from antiphon.trackers.wandb.weave_project import WeaveProject

_RUNS_A_REQUEST = 200
_STATES = {state.value: state for state in RunState} | {"preempted": RunState.KILLED}


async def find_project(api: WandbApi, path: str) -> str | None:
    """`path` is ENTITY/PROJECT."""

    def exists(wandb: Any) -> bool:
        try:
            next(iter(wandb.runs(path, per_page=1)), None)
        except ValueError as error:
            if "Could not find project" in str(error):
                return False
            raise
        return True

    return path if path.count("/") == 1 and await api.read_runs(exists) else None


class WandbTracker(WeaveProject):
    def __init__(self, api: WandbApi, path: str) -> None:
        super().__init__(api, path)
        self.finder = Scanner(self)
        self._all_runs = Recent(partial(self._read, MOST_SCANNED + 1), seconds=10)
        self._names = Recent(self._index_names, seconds=30)

    async def runs(self, first: int, after: str | None = None) -> Page[Run]:
        """The package cannot start from a cursor, so later pages are cut from one reading of all runs."""
        newest = await self._all_runs.get() if after else await self._read(first + 1)
        return page_of(newest, first, after)

    async def runs_by_key(self, keys: Sequence[str]) -> Mapping[str, Run]:
        found = await self._read(len(keys), {"name": {"$in": list(keys)}}) if keys else []
        return {run.key: run for run in found}

    async def search_runs(self, query: str, first: int) -> Sequence[Run]:
        keys = (await self._names.get()).search(query, first)
        runs = await self.runs_by_key(keys)
        return [runs[key] for key in keys if key in runs]

    async def runs_active_since(self, moment: datetime) -> Sequence[Run]:
        since = moment.astimezone(UTC).replace(tzinfo=None).isoformat()
        return await self._read(
            MOST_SCANNED, {"$or": [{"state": "running"}, {"heartbeatAt": {"$gte": since}}]}
        )

    async def history(self, run_key: str, metric: str, steps: StepRange) -> Series:
        def scan(wandb: Any) -> Series:
            found = wandb.runs(self._path, {"name": {"$in": [run_key]}}, per_page=1)
            if (run := next(iter(found), None)) is None:
                return Series.of()
            end = None if steps.last is None else steps.last + 1
            rows = run.scan_history(["_step", metric], 10_000, max(steps.first or 0, 0), end, use_cache=False)
            points = [
                (row["_step"], value)
                for row in rows
                for name, value in numbers_in(row, set())
                if name == metric
            ]
            return Series.of(*zip(*points, strict=True))

        return await self._api.read_runs(scan)

    async def new_points(self, run_key: str, metric: str, cursor: str | None) -> tuple[Series, str]:
        series = await self.history(run_key, metric, StepRange(int(cursor) + 1 if cursor else None))
        return series, str(series.steps[-1]) if series else cursor or ""

    async def _index_names(self) -> NameIndex:
        return NameIndex([(run.key, run.name) for run in await self._all_runs.get()])

    async def _read(self, limit: int, filters: dict[str, Any] | None = None) -> list[Run]:
        def read(wandb: Any) -> list[Run]:
            found = wandb.runs(self._path, filters, "-created_at", min(limit, _RUNS_A_REQUEST), lazy=False)
            return [_run(each) for each in islice(found, limit)]

        return await self._api.read_runs(read)


def _run(found: Any) -> Run:
    state, summary = _STATES.get(found.state, RunState.RUNNING), found.summary_metrics
    step = int(summary.get("_step") or 0)
    return Run(
        key=found.id,
        name=found.name or found.id,
        state=state,
        started_at=_instant(found.created_at),
        ended_at=_instant(found.heartbeat_at)
        if found.heartbeat_at and state is not RunState.RUNNING
        else None,
        config=strict_json(shallow_json(dict(found.config))),
        summary={metric: Point(step, value) for metric, value in numbers_in(summary, set())},
        tags=list(found.tags or ()),
        notes=found.notes,
        group=found.group,
        job_type=found.job_type,
    )


def _instant(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC)
