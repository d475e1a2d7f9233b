"""Turning an event into a subscriber's result, at the least cost.

graphql-core's own loop keeps memory for every event, and executes each once for every subscriber.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from inspect import isawaitable
from typing import Any
from uuid import UUID

from strawberry.types import ExecutionResult

from antiphon.engine.events import Event, TextAppended
from antiphon.schema.events import event_of
from antiphon.schema.item import Item
from antiphon.server.graphql.documents import Document

Execute = Callable[[object], ExecutionResult | Awaitable[ExecutionResult]]

_PROBE = TextAppended(sequence=-1, item_id=UUID(int=0), offset=-2, text="\x00")
_PROBED = {-1: "sequence", Item.encode(_PROBE.item_id): "item_id", -2: "offset", "\x00": "text"}
PLANS_KEPT = 16


class Renderer:
    __slots__ = ("_execute", "_key", "_text_plan")

    def __init__(
        self, execute: Execute, user_id: UUID, document: Document, name: str | None, variables: dict[str, Any]
    ) -> None:
        self._execute = execute
        shape = json.dumps(
            [name, {key: variables[key] for key in document.shaping_variables if key in variables}]
        )
        self._key = (user_id, document, shape)
        self._text_plan: tuple[str, list[tuple[str, str | None]]] | None = document.plans.get(shape)

    def render(self, event: Event) -> ExecutionResult | Awaitable[ExecutionResult]:
        """Subscribers of one user who select the same fields share one result."""
        result = event.renderings.get(self._key)
        if result is None:
            result = self._text(event) if isinstance(event, TextAppended) else self._execute(event_of(event))
            result = event.renderings[self._key] = (
                asyncio.ensure_future(result) if isawaitable(result) else result
            )
        if isinstance(result, asyncio.Future):
            return result.result() if result.done() else asyncio.shield(result)
        return result

    def _text(self, event: TextAppended) -> ExecutionResult | Awaitable[ExecutionResult]:
        """Text has only scalar fields, so one execution with telltale values shows where each goes."""
        if self._text_plan is None:
            probed = self._execute(event_of(_PROBE))
            assert isinstance(probed, ExecutionResult)
            if probed.errors or not probed.data:
                return self._execute(event_of(event))
            [(root, fields)] = probed.data.items()
            self._text_plan = root, [(key, _PROBED.get(value)) for key, value in fields.items()]
            _, document, shape = self._key
            if len(document.plans) < PLANS_KEPT:
                document.plans[shape] = self._text_plan
        root, plan = self._text_plan
        values = {
            "sequence": event.sequence,
            "item_id": Item.encode(event.item_id),
            "offset": event.offset,
            "text": event.text,
            None: "TextAppended",
        }
        return ExecutionResult({root: {key: values[source] for key, source in plan}}, None)
