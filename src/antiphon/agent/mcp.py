"""The operator's MCP servers. They run with the operator's trust, outside the sandbox."""

import asyncio
import json
import logging
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from antiphon.agent.prompt import ToolSpec
from antiphon.settings.agents import McpSettings

log = logging.getLogger(__name__)

FIRST_LIST_SECONDS = 15
LIST_PAGES = 20
RESULT_CHARACTERS = 250_000


class Answer(NamedTuple):
    text: str
    is_failure: bool


class Session:
    """One connection. The SDK wants it opened and closed by one task, so it has its own."""

    def __init__(self, name: str, settings: McpSettings) -> None:
        self.client: Client | None = None
        self.tools: list[ToolSpec] | None = None
        self.settled = asyncio.Event()
        """It is open, or has failed."""
        self.is_retired = False
        self.calls = 0
        self._done = asyncio.Event()
        self.task = asyncio.create_task(self._hold(name, settings))

    def close_if_done(self) -> None:
        if self.is_retired and not self.calls:
            self._done.set()

    async def _hold(self, name: str, settings: McpSettings) -> None:
        try:
            async with (
                asyncio.timeout(max(settings.timeout_seconds, FIRST_LIST_SECONDS)) as opening,
                AsyncExitStack() as stack,
            ):
                client = await stack.enter_async_context(
                    Client(await _transport(stack, settings), cache=None)
                )
                self.client, self.tools = client, await _list_tools(client)
                opening.reschedule(None)
                self.settled.set()
                await self._done.wait()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            log.warning("No connection to the MCP server %s: %s", name, type(error).__name__)
        finally:
            self.client, self.is_retired = None, True
            self.settled.set()


class McpServer:
    def __init__(self, name: str, settings: McpSettings) -> None:
        self.name = name
        self.settings = settings
        self._sessions = [Session(name, settings)]
        self._first_try = self._sessions[0].settled
        self._tools: list[ToolSpec] = []

    async def tools(self) -> list[ToolSpec]:
        """As last listed. Only the very first try is waited for, so a server that is down delays no turn."""
        await self._first_try.wait()
        self._current()
        return self._tools

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        session = self._current()
        session.calls += 1
        try:
            async with asyncio.timeout(self.settings.timeout_seconds):
                await session.settled.wait()
                if session.client is None:
                    return Answer(f"The server {self.name} is down, so the call did not run.", True)
                return _answer(await session.client.call_tool(tool, arguments))
        except TimeoutError:
            session.is_retired = session.client is not None  # It may be stuck for good.
            seconds = self.settings.timeout_seconds
            return Answer(
                f"The server {self.name} gave no answer in {seconds:g} s. The call may have had effects.",
                True,
            )
        except Exception as error:
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED:
                return Answer(f"The server {self.name} refused the call: {error.message[:2_000]}", True)
            session.is_retired = True
            return Answer(f"The connection to {self.name} failed. The call may have had effects.", True)
        finally:
            session.calls -= 1
            session.close_if_done()

    async def close(self) -> None:
        for session in self._sessions:
            session.task.cancel()
        await asyncio.wait([session.task for session in self._sessions])

    def _current(self) -> Session:
        """A retired session stays open for the calls that it still has."""
        latest = self._sessions[-1]
        if latest.tools is not None:
            self._tools = latest.tools
        if latest.is_retired:
            self._sessions = [session for session in self._sessions if not session.task.done()]
            self._sessions.append(Session(self.name, self.settings))
        return self._sessions[-1]


async def _transport(stack: AsyncExitStack, settings: McpSettings) -> Any:
    if settings.url is None:
        env = {name: value.get_secret_value() for name, value in settings.env.items()}
        return StdioServerParameters(command=settings.command[0], args=settings.command[1:], env=env)
    headers = {name: value.get_secret_value() for name, value in settings.headers.items()}
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
    return streamable_http_client(str(settings.url), http_client=http)


async def _list_tools(client: Client) -> list[ToolSpec]:
    tools, cursor = [], None
    for _ in range(LIST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += [ToolSpec(tool.name, tool.description or "", tool.input_schema) for tool in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools


def _answer(result: types.CallToolResult) -> Answer:
    texts = [_text(block) for block in result.content]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    text = "\n".join(texts)
    if len(text) > RESULT_CHARACTERS:
        text = f"{text[:RESULT_CHARACTERS]}\n[Cut at {RESULT_CHARACTERS:,} characters.]"
    return Answer(text, bool(result.is_error))


def _text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return f"[A link to {uri}]"
    return f"[Content of the type {block.type}, which cannot be shown]"
