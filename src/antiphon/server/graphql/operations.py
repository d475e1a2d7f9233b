"""Runs operations for Strawberry's transports, in place of `strawberry.Schema`'s own pipeline."""

import time
from collections.abc import AsyncGenerator, Awaitable
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from typing import Any, cast

import graphql
from graphql import OperationDefinitionNode, OperationType
from graphql.execution import Executor, create_source_event_stream
from strawberry.execution.is_awaitable import optimized_is_awaitable
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError

from antiphon.engine.core.events import Event
from antiphon.engine.core.text import storable_json
from antiphon.engine.engine import Engine
from antiphon.models.accounts import User
from antiphon.resolvers.roots import build_schema
from antiphon.schema.context import Context
from antiphon.server.authentication import Caller
from antiphon.server.graphql.cost import Measure
from antiphon.server.graphql.documents import Document, Documents
from antiphon.server.graphql.errors import Rejected, explain, explain_exception, unauthenticated
from antiphon.server.graphql.quotas import Quotas
from antiphon.server.graphql.rendering import Renderer
from antiphon.server.metrics import Metrics


@dataclass(slots=True)
class Admitted:
    document: Document
    operation: OperationDefinitionNode
    name: str | None
    variables: dict[str, Any]
    user: User | None


class Operations:
    def __init__(self, engine: Engine, quotas: Quotas, metrics: Metrics) -> None:
        self.config = build_schema().config
        self._schema = build_schema()._schema
        self._engine = engine
        self._database = engine.store.database
        self._quotas = quotas
        self._metrics = metrics
        self.documents = Documents(self._schema, engine.settings.limits)

    async def execute(self, query: str | None, **request: Any) -> ExecutionResult:
        try:
            admitted = self._admit(query, **request)
            if admitted.operation.operation is OperationType.SUBSCRIPTION:
                raise Rejected(
                    "BAD_REQUEST", "Subscribe over WebSocket, or with `Accept: text/event-stream`."
                )
            return await self._answer(admitted)
        except Rejected as rejection:
            return self._refuse(rejection.errors)

    async def stream(self, query: str | None, **request: Any) -> AsyncGenerator[ExecutionResult, None]:
        return self._stream(query, request)

    subscribe = stream

    async def _stream(
        self, query: str | None, request: dict[str, Any]
    ) -> AsyncGenerator[ExecutionResult, None]:
        try:
            admitted = self._admit(query, **request)
            is_subscription = admitted.operation.operation is OperationType.SUBSCRIPTION
            if admitted.user is None:
                if is_subscription:
                    raise unauthenticated()
                yield await self._answer(admitted)
                return
            # A query counts too until its answer is sent, or a socket that never reads could pile them up.
            self._quotas.open_subscription(user_id := admitted.user.id)
        except Rejected as rejection:
            yield self._refuse(rejection.errors)
            return
        del query, request
        try:
            events = await (self._events if is_subscription else self._answer)(admitted)
            if isinstance(events, ExecutionResult):
                yield events
                return
            renderer = Renderer(
                partial(self._run, admitted), user_id, admitted.document, admitted.name, admitted.variables
            )
            try:
                async for event in events:
                    rendering = renderer.render(event)
                    if result := rendering if isinstance(rendering, ExecutionResult) else await rendering:
                        yield result
            except Exception as error:
                yield ExecutionResult(None, [explain_exception(error, self._database)])
            finally:
                await events.aclose()
        finally:
            self._quotas.close_subscription(user_id)

    def _admit(self, query: object, *, context_value: Caller, **request: Any) -> Admitted:
        user = context_value.credential.user if context_value.credential else None
        self._quotas.count_request(user.id if user else None)
        with self._quotas.timing(user):
            return self._check(query, user, **request)

    def _check(
        self,
        query: object,
        user: User | None,
        *,
        variable_values: object = None,
        operation_name: object = None,
        is_read_only: bool = False,
        **_: object,
    ) -> Admitted:
        if not isinstance(query, str) or not query:
            raise Rejected("BAD_REQUEST", "The request has no `query`.")
        if not isinstance(variable_values, dict | None) or not isinstance(operation_name, str | None):
            raise Rejected("BAD_REQUEST", "`variables` must be an object, and `operationName` a string.")
        try:
            variables = storable_json(variable_values or {})
        except RecursionError:
            raise Rejected("LIMIT_REACHED", "The variables are nested too deeply.") from None
        document = self.documents.parse(query)
        operation = document.operation(operation_name or None)
        if is_read_only and operation.operation is OperationType.MUTATION:
            raise Rejected("METHOD_NOT_ALLOWED", "Send a mutation by POST.")
        measure = Measure(self._schema, document, variables, self._engine.settings.limits)
        size = measure.of(operation)
        if user is None and size.asks_for_data:
            raise unauthenticated()
        measure.check(size)
        self.documents.validate(document)
        return Admitted(document, operation, operation_name or None, variables, user)

    async def _answer(self, admitted: Admitted) -> ExecutionResult:
        started = time.perf_counter()
        with self._quotas.timing(admitted.user):
            result = self._run(admitted, None)
        result = result if isinstance(result, ExecutionResult) else await result
        self._metrics.operation_seconds.labels(admitted.operation.operation.value).observe(
            time.perf_counter() - started
        )
        return result

    def _executor(self, admitted: Admitted, root: object) -> Executor[Any] | ExecutionResult:
        context = Context(self._engine, admitted.user) if admitted.user else None
        executor = Executor.build(
            self._schema,
            admitted.document.ast,
            root,
            context,
            admitted.variables,
            admitted.name,
            is_awaitable=cast(Any, optimized_is_awaitable),
        )
        return (
            self._refuse(Rejected("BAD_USER_INPUT", *executor).errors)
            if isinstance(executor, list)
            else executor
        )

    def _run(self, admitted: Admitted, root: object) -> ExecutionResult | Awaitable[ExecutionResult]:
        executor = self._executor(admitted, root)
        if isinstance(executor, ExecutionResult):
            return executor
        result = graphql.execution.execute_root_selection_set(executor)
        return self._present_later(result) if isawaitable(result) else self._present(result)

    async def _events(self, admitted: Admitted) -> AsyncGenerator[Event, None] | ExecutionResult:
        executor = self._executor(admitted, None)
        if isinstance(executor, ExecutionResult):
            return executor
        source = create_source_event_stream(executor)
        source = await source if isawaitable(source) else source
        if isinstance(source, graphql.ExecutionResult):
            return self._refuse(explain(source.errors or (), self._database))
        return cast(AsyncGenerator[Event, None], source)

    async def _present_later(self, result: Awaitable[graphql.ExecutionResult]) -> ExecutionResult:
        return self._present(await result)

    def _present(self, result: graphql.ExecutionResult) -> ExecutionResult:
        errors = explain(result.errors, self._database) if result.errors else None
        self._metrics.count_errors(errors or ())
        return ExecutionResult(result.data, errors)

    def _refuse(self, errors: list[graphql.GraphQLError]) -> PreExecutionError:
        self._metrics.count_errors(errors)
        return PreExecutionError(data=None, errors=errors)
