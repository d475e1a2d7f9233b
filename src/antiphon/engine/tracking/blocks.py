"""Merging new points into a metric's stored blocks, a page at a time."""

from collections.abc import Iterable

from antiphon.engine.storage.database import Database
from antiphon.engine.tracking.packing import pack_points, unpack_points
from antiphon.engine.tracking.statements import Statement, Statements
from antiphon.trackers.series import Series, StepRange
from antiphon.trackers.values import Point

BLOCK_POINTS = 1024
PAGE_POINTS = 32 * BLOCK_POINTS

_BLOCKS = "SELECT id, points FROM point_block WHERE run_id = $1 AND metric = $2 AND first_step <= $4"
# From the block before the new points, so that a script that logs step by step fills it up.
_FROM_BLOCK_BEFORE = f"""{_BLOCKS} AND last_step >= coalesce(
    (SELECT max(last_step) FROM point_block WHERE run_id = $1 AND metric = $2 AND last_step < $3), $3)"""
_STARTING_AFTER = f"{_BLOCKS} AND last_step > $3 AND first_step > $3"


async def merge_points(
    database: Database,
    statements: Statements,
    run_id: str,
    metric: str,
    pages: Iterable[Series],
    *,
    is_new: bool,
) -> Point:
    """Returns the last of the new points. A block that comes out the same is left alone."""
    replaced: dict[bytes, int] = {}

    def put(series: Series) -> None:
        for start in range(0, len(series), BLOCK_POINTS):
            block = series[start : start + BLOCK_POINTS]
            if replaced.pop(packed := pack_points(block), None) is None:
                first, last = block.point(0).step, block.point(-1).step
                statements.add(Statement.ADD_BLOCK, run_id, metric, first, last, packed)

    last: Point | None = None
    unfinished = Series.of()
    for page in pages:
        query, start = (_STARTING_AFTER, last.step) if last else (_FROM_BLOCK_BEFORE, page.point(0).step)
        last = page.point(-1)
        stored = [] if is_new else await database.query(query, run_id, metric, start, last.step)
        replaced |= {row["points"]: row["id"] for row in stored}
        merged = Series.joined(unfinished, *(unpack_points(row["points"]) for row in stored), page)
        merged = merged.last_of_each_step()
        settled = len(merged.within(StepRange(last=last.step))) // BLOCK_POINTS * BLOCK_POINTS
        put(merged[:settled])
        unfinished = merged[settled:]
    put(unfinished)
    for block_id in replaced.values():
        statements.add(Statement.DROP_BLOCK, block_id)
    assert last
    return last
