"""The small pieces. Names and values are written as JSON, so none can pass for a line of ours."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

_LONGEST_NAME = 250


def number(value: float) -> str:
    return f"{value:.5g}"


def instant(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def literal(value: Any, limit: int = _LONGEST_NAME + 2) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def fitted(parts: Iterable[str], total: int, limit: int, separator: str = ", ") -> str:
    """As many of the `total` parts as fit in `limit` characters, and how many did not."""
    kept: list[str] = []
    for part in parts:
        limit -= len(part) + len(separator)
        if limit < 0:
            break
        kept.append(part)
    if len(kept) < total:
        kept.append(f"… and {total - len(kept):,} more")
    return separator.join(kept) or "none"


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
