from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from antiphon.engine.storage.database import Database
from antiphon.engine.storage.tracking import Statements
from antiphon.models.tracking import TrackedEvaluation, TrackedRun
from antiphon.trackers.spool import Spool

Versions = set[tuple[str, object, int]]


@dataclass
class Plan:
    database: Database
    project_id: UUID
    spool: Spool
    on_points: Callable[[int], None] = lambda count: None
    changed: set[str] = field(default_factory=set)
    """Any of names, runs, traces and evaluations."""
    replaced_points: Counter[str] = field(default_factory=Counter)
    """By the run's name, how many of its stored points get another value."""

    def __post_init__(self) -> None:
        self.statements = Statements(self.spool)

    async def versions(self) -> Versions:
        """Of the runs and evaluations that it builds on. The plan holds while these stay the same."""
        found = set()
        for table, names in ((TrackedRun, self.spool.runs), (TrackedEvaluation, self.spool.evaluations)):
            rows = await table.filter(project_id=self.project_id).values_list("name", "id", "version")
            found |= {row for row in rows if row[0] in names}
        return found
