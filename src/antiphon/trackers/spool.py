"""Records that wait to be written, sorted on disk so that memory stays the same however many there are."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from antiphon.trackers.records import ExampleRecord, PointRecord, Record, RunRecord, TraceRecord
from antiphon.trackers.series import Series

# They bound how long one write keeps the server's other writes waiting.
MOST_POINTS = 10_000_000
MOST_RECORDS = 100_000
MOST_RECORD_BYTES = 200_000_000

_POINTS_A_FLUSH = 10_000
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE point (series, step, value, PRIMARY KEY (series, step)) WITHOUT ROWID;
    CREATE TABLE entry (section, key, content, UNIQUE (section, key));
    CREATE INDEX by_section ON entry (section);
"""
_COUNTS = """SELECT (SELECT count(*) FROM point),
    (SELECT count(key) FROM entry WHERE section = 'traces'),
    (SELECT count(key) FROM entry WHERE section != 'traces')"""


class Tally(NamedTuple):
    points: int
    traces: int
    examples: int
    repeated_points: int
    repeated_keys: int


class Spool:
    """Of two points at one step of a metric, or two traces or examples with one key, the later stands."""

    def __init__(self) -> None:
        # With no name, SQLite makes a private file when its cache is full, and deletes it at the end.
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._unwritten: list[tuple[int, int, float]] = []
        self._series: dict[str, dict[str, int]] = {}
        self._records = self._record_bytes = 0
        self.runs: dict[str, RunRecord] = {}
        self.evaluations: dict[str, None] = {}
        self._points = self._keyed = 0

    def close(self) -> None:
        self._database.close()

    def add(self, record: Record) -> None:
        """Raises ValueError once there is too much."""
        if isinstance(record, PointRecord):
            self._add_point(record)
        elif isinstance(record, RunRecord):
            known = self._run(record.run)
            given = record.model_dump(exclude_none=True) | {"config": known.config | record.config}
            self.runs[record.run] = known.model_copy(update=given)
        elif isinstance(record, TraceRecord):
            self._keyed += 1
            self._count_record(self.put("traces", record, record.trace))
        else:
            self._keyed += 1
            self.evaluations[record.evaluation] = None
            self._count_record(self.put(f"examples {record.evaluation}", record, record.key))

    def tally(self) -> Tally:
        self._flush()
        points, traces, examples = self._database.execute(_COUNTS).fetchone()
        return Tally(points, traces, examples, self._points - points, self._keyed - traces - examples)

    def metrics_of(self, run: str) -> Iterable[str]:
        return self._series.get(run, ())

    def history(self, run: str, metric: str, page_size: int) -> Iterator[Series]:
        self._flush()
        query = "SELECT step, value FROM point WHERE series = ? ORDER BY step"
        rows = self._database.execute(query, [self._series[run][metric]])
        while page := rows.fetchmany(page_size):
            # SQLite keeps NaN as NULL, and numpy reads None as NaN.
            yield Series.of([step for step, _ in page], [value for _, value in page])

    def trace_records(self) -> Iterator[TraceRecord]:
        return (record for batch in self.batches("traces") for record in batch)

    def example_records(self, evaluation: str) -> Iterator[list[ExampleRecord]]:
        return self.batches(f"examples {evaluation}")

    def put(self, section: str, content: object, key: str | None = None) -> int:
        """Keep any value at the end of a section, and return its size in bytes."""
        packed = pickle.dumps(content)
        self._database.execute("INSERT OR REPLACE INTO entry VALUES (?, ?, ?)", [section, key, packed])
        return len(packed)

    def batches(self, section: str) -> Iterator[list[Any]]:
        """In order, in batches of about a megabyte or 500 entries."""
        batch, size = [], 0
        query = "SELECT content FROM entry WHERE section = ? ORDER BY rowid"
        for (packed,) in self._database.execute(query, [section]):
            batch.append(pickle.loads(packed))
            if (size := size + len(packed)) > 1_000_000 or len(batch) == 500:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _add_point(self, point: PointRecord) -> None:
        try:
            series = self._series[point.run][point.metric]
        except KeyError:
            self._run(point.run)
            self._count_record(0)
            series = self._series.setdefault(point.run, {})[point.metric] = self._records
        self._unwritten.append((series, point.step, point.value))
        self._points += 1
        if self._points > MOST_POINTS:
            raise ValueError(f"one import takes at most {MOST_POINTS:,} points. Import it in parts")
        if len(self._unwritten) == _POINTS_A_FLUSH:
            self._flush()

    def _run(self, name: str) -> RunRecord:
        if name not in self.runs:
            self._count_record(0)
            self.runs[name] = RunRecord(run=name)
        return self.runs[name]

    def _count_record(self, size: int) -> None:
        self._records += 1
        self._record_bytes += size
        if self._records > MOST_RECORDS or self._record_bytes > MOST_RECORD_BYTES:
            raise ValueError(
                f"one import takes at most {MOST_RECORDS:,} runs, metrics, traces and examples, and "
                f"{MOST_RECORD_BYTES // 1_000_000} MB of traces and examples. Import it in parts"
            )

    def _flush(self) -> None:
        self._database.executemany("INSERT OR REPLACE INTO point VALUES (?, ?, ?)", self._unwritten)
        self._unwritten.clear()
