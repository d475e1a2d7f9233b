"""Turning an event into a subscriber's result, at the least cost.

graphql-core's own loop keeps memory for every event, and executes each once for every subscriber.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import UUID

from strawberry.types import ExecutionResult

from antiphon.engine.core.events import Event, TextAppended
from antiphon.engine.core.hub import RETRY_SECONDS
from antiphon.engine.core.refusal import Vanished
from antiphon.engine.storage.database import StorageError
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

    def render(self, event: Event) -> ExecutionResult | Awaitable[ExecutionResult | None]:
        """Subscribers of one user who select the same fields share one result. None: skip the event."""
        shared: ExecutionResult | asyncio.Future[ExecutionResult | None] | None = event.renderings.get(
            self._key
        )
        if shared is None:
            first = self._text(event) if isinstance(event, TextAppended) else self._execute(event_of(event))
            shared = (
                first
                if isinstance(first, ExecutionResult)
                else asyncio.ensure_future(self._settle(event, first))
            )
            event.renderings[self._key] = shared
        return shared if isinstance(shared, ExecutionResult) else asyncio.shield(shared)

    async def _settle(
        self, event: Event, rendering: ExecutionResult | Awaitable[ExecutionResult]
    ) -> ExecutionResult | None:
        """An event that went out as an error would be lost to the client, so it waits for the database."""
        while True:
            result = rendering if isinstance(rendering, ExecutionResult) else await rendering
            causes = [error.original_error for error in result.errors or ()]
            if any(isinstance(cause, Vanished) for cause in causes):
                return None  # Its conversation was just deleted, which a later event says.
            if not any(isinstance(cause, StorageError) for cause in causes):
                return result
            await asyncio.sleep(RETRY_SECONDS)
            rendering = self._execute(event_of(event))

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
