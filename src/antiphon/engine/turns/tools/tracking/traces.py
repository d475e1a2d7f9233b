from pydantic import Field

from antiphon.engine.core.refusal import not_found
from antiphon.engine.projects.tracking.sources import Sources
from antiphon.engine.turns.tools.tool import Call, Outcome, Result, Tool, tool
from antiphon.engine.turns.tools.tracking.scope import RESULT_CHARACTERS, InProject, Name, scope_of
from antiphon.trackers.describe.text import fitted
from antiphon.trackers.describe.traces import describe_span, describe_trace, trace_line
from antiphon.trackers.tracker import read_pages

_A_PAGE = 40


class Which(InProject):
    trace: Name | None = None
    """A trace's id. Left out, the newest traces are listed."""
    span: Name | None = None
    """A span's id, to read its inputs and outputs at length."""
    skip: int = Field(0, ge=0, le=10_000)
    """How many traces, or spans, to pass over."""


def trace_tools(sources: Sources) -> list[Tool]:
    async def read_traces(arguments: Which, call: Call) -> Outcome:
        """List the project's traces, read one as a tree of spans, or read one span."""
        async with scope_of(sources, arguments, call) as scope:
            if not arguments.trace:
                page = await read_pages(scope.tracker.traces, arguments.skip + _A_PAGE)
                shown = page.entries[arguments.skip :]
                listed = fitted(map(trace_line, shown), len(shown), RESULT_CHARACTERS, "\n")
                more = f"\nThere are more: skip {len(page.entries)}." if page.next else ""
                return Result(listed + more if shown else "There are no traces.")
            if (trace := await scope.tracker.trace(arguments.trace)) is None:
                raise not_found("trace")
            spans = await scope.tracker.spans(trace.key)
        if not arguments.span:
            return Result(describe_trace(trace, spans, RESULT_CHARACTERS, arguments.skip))
        if (span := next((each for each in spans if each.key == arguments.span), None)) is None:
            raise not_found("span")
        return Result(describe_span(span, RESULT_CHARACTERS))

    return [tool(read_traces, needs_project=True)]
