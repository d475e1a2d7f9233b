"""The built-in tracker's SQL. Its writes are gathered first, and then made in bulk."""

from enum import Enum
from uuid import UUID

from antiphon.engine.storage.database import Database
from antiphon.trackers.spool import Spool

_LOCK_CATALOG = """
    INSERT INTO catalog (id, project_id, names_version) SELECT id, id, 0 FROM project WHERE id = $1
    ON CONFLICT (id) DO UPDATE SET names_version = catalog.names_version RETURNING id"""
_BLOCKS = "SELECT id, points FROM point_block WHERE run_id = $1 AND metric = $2 AND first_step <= $4"
_FROM_BLOCK_BEFORE = f"""{_BLOCKS} AND last_step >= coalesce(
    (SELECT max(last_step) FROM point_block WHERE run_id = $1 AND metric = $2 AND last_step < $3), $3)"""
_STARTING_AFTER = f"{_BLOCKS} AND last_step > $3 AND first_step > $3"


async def lock_catalog(database: Database, project_id: UUID) -> bool:
    """False if the project is gone."""
    if database.is_shared:
        # The project first, as deleting it does, but without keeping its members from using it.
        await database.query("SELECT 1 FROM project WHERE id = $1 FOR KEY SHARE", project_id)
    return bool(await database.query(_LOCK_CATALOG, str(project_id)))


async def blocks_around(
    database: Database, run_id: str, metric: str, first: int, last: int
) -> dict[bytes, int]:
    """Ids by packed points.

    The block before `first` is included, so that logging step by step fills it up.
    """
    rows = await database.query(_FROM_BLOCK_BEFORE, run_id, metric, first, last)
    return {row["points"]: row["id"] for row in rows}


async def blocks_after(
    database: Database, run_id: str, metric: str, after: int, last: int
) -> dict[bytes, int]:
    rows = await database.query(_STARTING_AFTER, run_id, metric, after, last)
    return {row["points"]: row["id"] for row in rows}


class Statement(Enum):
    """In the order in which they are applied."""

    SAVE_RUN = """
        INSERT INTO tracked_run
            (id, created_at, project_id, name, version, state, started_at, ended_at, config, summary)
        VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9)
        ON CONFLICT (id) DO UPDATE SET version = tracked_run.version + 1,
            state = $5, started_at = $6, ended_at = $7, config = $8, summary = $9"""
    DROP_BLOCK = "DELETE FROM point_block WHERE id = $1"
    ADD_BLOCK = """
        INSERT INTO point_block (run_id, metric, first_step, last_step, points) VALUES ($1, $2, $3, $4, $5)"""
    SAVE_TRACE = """
        INSERT INTO tracked_trace (id, created_at, project_id, key, summary, spans)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (project_id, key) DO UPDATE SET summary = $5, spans = $6"""
    SAVE_EVALUATION = """
        INSERT INTO tracked_evaluation (id, created_at, project_id, name, version, totals)
        VALUES ($1, $2, $3, $4, 1, $5)
        ON CONFLICT (id) DO UPDATE SET version = tracked_evaluation.version + 1, totals = $5"""
    SAVE_EXAMPLE = """
        INSERT INTO tracked_example (evaluation_id, key, content) VALUES ($1, $2, $3)
        ON CONFLICT (evaluation_id, key) DO UPDATE SET content = $3"""


class Statements:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    def add(self, statement: Statement, *values: object) -> None:
        self._spool.put(statement.name, list(values))

    async def apply(self, database: Database) -> None:
        for statement in Statement:
            for rows in self._spool.batches(statement.name):
                await database.execute_many(statement.value, rows)
