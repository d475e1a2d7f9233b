"""Works out the rows that a spool of records changes. That only reads, so an import does it unlocked."""

import json
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from uuid import UUID

from antiphon.engine.projects.tracking.blocks import PAGE_POINTS, merge_points
from antiphon.engine.projects.tracking.packing import EXAMPLE, SPANS, TRACE
from antiphon.engine.storage.database import Database
from antiphon.engine.storage.tracking import Statement, Statements
from antiphon.models.base import new_id, now
from antiphon.models.tracking import TrackedEvaluation, TrackedExample, TrackedRun
from antiphon.trackers.records import RunRecord
from antiphon.trackers.series import Series
from antiphon.trackers.spool import Spool
from antiphon.trackers.values import Example, RunState

_NAMES_A_QUERY = 500


class Plan:
    def __init__(
        self,
        database: Database,
        project_id: UUID,
        spool: Spool,
        on_points: Callable[[int], None] | None = None,
    ) -> None:
        self._database = database
        self._project_id = project_id
        self._spool = spool
        self._on_points = on_points
        self.statements = Statements(spool)
        self.changes_names = False

    async def versions(self) -> set[tuple[str, object, int]]:
        """Of the runs and evaluations that it builds on. The plan holds while these stay the same."""
        found = set()
        for table, names in (
            (TrackedRun, self._spool.runs),
            (TrackedEvaluation, self._spool.evaluations),
        ):
            rows = await table.filter(project_id=self._project_id).values_list("name", "id", "version")
            found |= {row for row in rows if row[0] in names}
        return found

    async def make(self) -> None:
        for names in _batches(self._spool.runs):
            stored = {
                row.name: row for row in await TrackedRun.filter(project_id=self._project_id, name__in=names)
            }
            for name in names:
                await self._save_run(self._spool.runs[name], stored.get(name))
        for record in self._spool.trace_records():
            summary, spans = (
                TRACE.dump_json(record.summary()),
                SPANS.dump_json([s.span() for s in record.spans]),
            )
            row = str(new_id()), now(), str(self._project_id), record.trace, summary.decode(), spans.decode()
            self.statements.add(Statement.SAVE_TRACE, *row)
        for name in self._spool.evaluations:
            await self._save_evaluation(name)

    async def _save_run(self, record: RunRecord, stored: TrackedRun | None) -> None:
        run_id = str(stored.id if stored else new_id())
        summary = json.loads(stored.summary) if stored else {}
        for metric in self._spool.metrics_of(record.run):
            pages, is_new = self._pages(record.run, metric), metric not in summary
            last = await merge_points(self._database, self.statements, run_id, metric, pages, is_new=is_new)
            if is_new or last.step >= summary[metric][0]:
                summary[metric] = [last.step, last.value]

        state = record.state or (
            RunState(stored.state) if stored and not record.ended_at else RunState.FINISHED
        )
        started_at = record.started_at or (stored.started_at if stored else now())
        # A run that was imported as finished has no end that automations could take for news.
        ended_at = record.ended_at or (stored and (now() if stored.state != state else stored.ended_at))
        config = (json.loads(stored.config) if stored else {}) | record.config
        self.changes_names |= not stored or stored.started_at != started_at
        self.statements.add(
            Statement.SAVE_RUN,
            *(run_id, now(), str(self._project_id), record.run),
            *(state.value, started_at, None if state is RunState.RUNNING else ended_at),
            *(json.dumps(config), json.dumps(summary)),
        )

    def _pages(self, run: str, metric: str) -> Iterator[Series]:
        for page in self._spool.history(run, metric, PAGE_POINTS):
            yield page
            if self._on_points:
                self._on_points(len(page))

    async def _save_evaluation(self, name: str) -> None:
        stored = await TrackedEvaluation.get_or_none(project_id=self._project_id, name=name)
        evaluation_id = str(stored.id if stored else new_id())
        totals: dict[str, tuple[str, int]] = json.loads(stored.totals) if stored else {}

        def count(example: Example, sign: int) -> None:
            for score in example.scores:
                if score.number is not None:
                    total, examples = totals.get(score.name, ("0", 0))
                    totals[score.name] = str(Fraction(total) + sign * Fraction(score.number)), examples + sign

        for records in self._spool.example_records(name):
            examples = [record.result() for record in records]
            rows = TrackedExample.filter(evaluation_id=evaluation_id, key__in=[each.key for each in examples])
            earlier = dict(await rows.values_list("key", "content")) if stored else {}
            for example in examples:
                content = EXAMPLE.dump_json(example).decode()
                if earlier.get(example.key) != content:
                    if example.key in earlier:
                        count(EXAMPLE.validate_json(earlier[example.key]), -1)
                    count(example, 1)
                    self.statements.add(Statement.SAVE_EXAMPLE, evaluation_id, example.key, content)
        row = evaluation_id, now(), str(self._project_id), name, json.dumps(totals)
        self.statements.add(Statement.SAVE_EVALUATION, *row)


def _batches(names: Iterable[str]) -> Iterator[list[str]]:
    listed = list(names)
    return (listed[start : start + _NAMES_A_QUERY] for start in range(0, len(listed), _NAMES_A_QUERY))
