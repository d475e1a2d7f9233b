"""What the built-in tracker is given, by a file or by a training script, and the checks on it."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from antiphon.trackers.series import LARGEST_STEP
from antiphon.trackers.values import Example, RunState, Score, Span, Trace, key_of_inputs, strict_json

LONGEST_NAME = 250
LARGEST_RECORD_BYTES = 5_000_000
_DEEPEST_JSON = 64
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def checked_name(text: str) -> str:
    name = text.strip()
    if not name:
        raise ValueError("a name cannot be empty")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"a name has at most {LONGEST_NAME} characters")
    if _CONTROL.search(name):
        raise ValueError(f"the name {json.dumps(name)} has a line break or another control character")
    return name


def checked_step(step: float) -> int:
    if not abs(step) <= LARGEST_STEP or step != int(step):
        raise ValueError(f"the step {step} is not a whole number of at most 15 digits")
    return int(step)


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("the year must be 1970 or later")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _checked_json(value: Any) -> Any:
    """What is stored must be readable again, and the parser that reads it has a limit on depth."""
    level, depth = [value], 0
    while level := [inner for each in level if isinstance(each, dict | list) for inner in _contents(each)]:
        if (depth := depth + 1) > _DEEPEST_JSON:
            raise ValueError(f"a value is nested more than {_DEEPEST_JSON} levels deep")
    return strict_json(value)


def _contents(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container


def _as_state(text: Any) -> Any:
    """W&B calls a run that stopped reporting "crashed"."""
    return text.strip().lower().replace("crashed", "failed") if isinstance(text, str) else text


Name = Annotated[str, AfterValidator(checked_name)]
Instant = Annotated[datetime, AfterValidator(_in_utc)]
Json = Annotated[Any, AfterValidator(_checked_json)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_checked_json)]


def explain(error: ValidationError) -> str:
    """The first fault, as `spans.0.name: Field required`."""
    fault = error.errors()[0]
    message = fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, fault['loc']))}: {message}" if fault["loc"] else message


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(slots=True)
class PointRecord:
    run: str
    metric: str
    step: int
    value: float


class RunRecord(_Record):
    """What is left out stays as it is, and `config` is added to what the run has."""

    run: Name
    state: Annotated[RunState | None, BeforeValidator(_as_state)] = None
    config: JsonObject = {}
    started_at: Instant | None = None
    ended_at: Instant | None = None


class SpanRecord(_Record):
    id: Name
    name: Name
    parent_id: Name | None = None
    kind: Name | None = None
    started_at: Instant | None = None
    ended_at: Instant | None = None
    inputs: Json = None
    outputs: Json = None
    error: str | None = None
    attributes: JsonObject = {}

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.started_at and self.ended_at and self.ended_at < self.started_at:
            raise ValueError("the span ends before it starts")
        return self

    def span(self) -> Span:
        shared = self.model_dump(exclude={"id", "parent_id", "ended_at"})
        duration = _milliseconds(self.started_at, self.ended_at)
        return Span(key=self.id, parent_key=self.parent_id, duration_ms=duration, **shared)


class TraceRecord(_Record):
    trace: Name
    name: Name | None = None
    spans: list[SpanRecord] = Field(min_length=1, max_length=10_000)

    @model_validator(mode="after")
    def _has_distinct_spans(self) -> Self:
        if len({span.id for span in self.spans}) < len(self.spans):
            raise ValueError("two spans have the same id")
        return self

    def summary(self) -> Trace:
        root = next((span for span in self.spans if span.parent_id is None), self.spans[0])
        start = min((span.started_at for span in self.spans if span.started_at), default=None)
        end = max((span.ended_at for span in self.spans if span.ended_at), default=None)
        return Trace(self.trace, self.name or root.name, start, _milliseconds(start, end), bool(root.error))


class ExampleRecord(_Record):
    evaluation: Name
    example: Name | None = None
    inputs: Json = Field(validation_alias=AliasChoices("inputs", "input"))
    expected: Json = None
    prediction: Json = Field(None, validation_alias=AliasChoices("prediction", "outputs", "output"))
    scores: dict[Name, Json] = {}
    comments: dict[Name, str] = {}
    trace: Name | None = None

    @model_validator(mode="after")
    def _has_plain_scores(self) -> Self:
        for name, value in self.scores.items():
            if isinstance(value, dict | list):
                raise ValueError(f'the score "{name}" must be a number, true, false or a label')
        for name in self.comments.keys() - self.scores.keys():
            raise ValueError(f'there is a comment on "{name}" but no such score')
        return self

    @property
    def key(self) -> str:
        return self.example or key_of_inputs(self.inputs)

    def result(self) -> Example:
        scores = [Score(name, value, self.comments.get(name)) for name, value in self.scores.items()]
        return Example(self.key, self.inputs, self.expected, self.prediction, scores, self.trace)


class ExampleKeys:
    """Repeated trials of the same inputs, given together, are examples of their own."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[str, str]] = Counter()

    def told_apart(self, record: ExampleRecord) -> ExampleRecord:
        self._seen[identity := (record.evaluation, record.key)] += 1
        if self._seen[identity] == 1:
            return record
        if record.example:
            raise ValueError(f'"{record.evaluation}" already has an example "{record.example}" above')
        return record.model_copy(update={"example": f"{record.key}-{self._seen[identity]}"})


Record = PointRecord | RunRecord | TraceRecord | ExampleRecord


def _milliseconds(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() * 1000 if start and end else None
