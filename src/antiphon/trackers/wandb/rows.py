"""A row of a wandb history or summary: any JSON, of which we keep the numbers."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from antiphon.trackers.records import tidy_name

_DEEPEST = 10
# By the start of the `_type` that wandb gives an object.
_KINDS = {
    "histogram": "histograms",
    "image": "images",
    "table": "tables",
    "incremental-table": "tables",
    "joined-table": "tables",
    "partitioned-table": "tables",
    "audio": "audio",
    "video": "video",
}


def numbers_in(row: Mapping[str, Any], left_out: set[str]) -> Iterator[tuple[str, float]]:
    """With the names of nested values joined by dots. `left_out` gets the kinds of all else."""
    for key, value in row.items():
        if not key.startswith("_"):  # Those are wandb's own, such as `_step` and `_runtime`.
            yield from _numbers(key, value, left_out, 0)


def _numbers(name: str, value: Any, left_out: set[str], depth: int) -> Iterator[tuple[str, float]]:
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**1000)
    if is_number or value in ("NaN", "Infinity", "-Infinity"):  # A W&B server writes these as text.
        yield _metric_name(name), float(value)
    elif isinstance(value, Mapping) and "_type" in value:
        kinds = (kind for start, kind in _KINDS.items() if str(value["_type"]).startswith(start))
        left_out.add(next(kinds, "other media"))
    elif isinstance(value, Mapping) and depth < _DEEPEST:
        for key, inner in value.items():
            yield from _numbers(f"{name}.{key}", inner, left_out, depth + 1)
    elif value is not None:
        left_out.add("values that are not numbers")


_metric_name = lru_cache(maxsize=4096)(tidy_name)
