"""The built-in tracker's writes, gathered first and then made in bulk."""

from enum import Enum

from antiphon.engine.storage.database import Database
from antiphon.trackers.spool import Spool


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
        self._spool.shelve(statement.name, list(values))

    async def apply(self, database: Database) -> None:
        for statement in Statement:
            for rows in self._spool.shelved(statement.name):
                await database.execute_many(statement.value, rows)
