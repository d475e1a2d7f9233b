"""The hot path: joins the text frames of an OpenAI chat stream before any library parses them.

The SDK, pydantic-ai and the engine each pay for a frame, whatever its length. Here a token costs one JSON
parse, and the rest is paid once a tick. On a busy node tokens wait in the socket, which saves most reads too.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2

_TEXT_FIELDS = frozenset({"content", "reasoning", "reasoning_content"})
# A stream that rests between ticks learns of its end up to a tick late, which only a busy node should accept.
BUSY_STREAMS = 10
CATCH_UP_SHARE = 0.2  # Of a tick: how long after a rest the text that is held waits for more.


class Merger:
    """A response hook. A custom transport would do too, but turns off httpx's use of proxy variables."""

    def __init__(self, tick_seconds: float) -> None:
        self.tick_seconds = tick_seconds
        self.open_streams = 0

    async def __call__(self, response: httpx2.Response) -> None:
        is_events = response.headers.get("Content-Type", "").startswith("text/event-stream")
        if is_events and response.headers.get("Content-Encoding", "identity") == "identity":
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _MergedStream(response.stream, self)


class _MergedStream(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.AsyncByteStream, merger: Merger) -> None:
        self._source = source
        self._merger = merger
        self._tick_seconds = merger.tick_seconds
        self._loop = asyncio.get_running_loop()
        self._reader: asyncio.Task[None] | None = None
        self._ready: list[bytes] = []
        self._has_news = asyncio.Event()
        self._open_fields: list[str] | None = None
        self._held: list[str] = []
        self._held_chunk: Any = None
        self._timer: asyncio.Handle | None = None
        self._catching_up: asyncio.Event | None = None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # The reading has its own task, so that a tick can release text while a read is pending.
        # It starts once: the SDK iterates a second time, to drain the connection for reuse.
        self._reader = reader = self._reader or self._loop.create_task(self._read())
        while self._ready or not reader.done():
            if self._ready:
                ready, self._ready = self._ready, []
                yield b"".join(ready)
            else:
                self._has_news.clear()
                await self._has_news.wait()
        reader.result()

    async def aclose(self) -> None:
        if self._reader and not self._reader.done():
            self._reader.cancel()
            await asyncio.wait([self._reader])
        if self._reader and not self._reader.cancelled():
            self._reader.exception()  # A failure that nobody is left to read is not worth a log entry.
        await self._source.aclose()

    async def _read(self) -> None:
        rest = b""
        self._merger.open_streams += 1
        try:
            async for received in self._source:
                *frames, rest = (rest + received).replace(b"\r\n", b"\n").split(b"\n\n")
                for frame in frames:
                    self._take(frame)
                await self._pace()
            if rest.strip():
                self._pass_on(rest)
        finally:
            self._merger.open_streams -= 1
            self._release()
            self._has_news.set()

    async def _pace(self) -> None:
        if self._timer is None:
            return
        if self._catching_up is None and self._merger.open_streams >= BUSY_STREAMS:
            self._timer.cancel()
            await asyncio.sleep(self._next_tick() - self._loop.time())
            self._timer = self._loop.call_later(self._tick_seconds * CATCH_UP_SHARE, self._release)
            # Set once this task waits, which it first does for the socket, with HTTP's own buffer empty.
            self._catching_up = asyncio.Event()
            self._loop.call_soon(self._catching_up.set)
        elif self._catching_up and self._catching_up.is_set():
            # What one read brought comes without a pause, so all of it is held by the time this fires.
            self._timer.cancel()
            self._timer = self._loop.call_soon(self._caught_up)

    def _caught_up(self) -> None:
        self._catching_up = None
        self._release()

    def _next_tick(self) -> float:
        return (self._loop.time() // self._tick_seconds + 1) * self._tick_seconds

    def _take(self, frame: bytes) -> None:
        chunk, fields, text = _read_text(frame)
        if not text or "think>" in text:
            # Some servers mark reasoning with tags in the text. What follows one starts a part.
            self._pass_on(frame)
            if text:
                self._open_fields = None
        elif fields != self._open_fields:
            self._pass_on(frame)
            self._open_fields = None if text.isspace() else fields
        else:
            self._held.append(text)
            if not self._timer:
                self._held_chunk = chunk
                self._timer = self._loop.call_at(self._next_tick(), self._release)

    def _pass_on(self, frame: bytes) -> None:
        self._release()
        self._ready.append(frame + b"\n\n")
        self._has_news.set()

    def _release(self) -> None:
        if not self._timer:
            return
        self._timer.cancel()
        self._timer = None
        delta = dict.fromkeys(self._open_fields or (), "".join(self._held))
        self._held.clear()
        merged = self._held_chunk | {"choices": [{"index": 0, "delta": delta}]}
        self._ready.append(b"data: %b\n\n" % json.dumps(merged).encode())
        self._has_news.set()


def _read_text(frame: bytes) -> tuple[Any, list[str], str]:
    """The chunk, the fields that carry its text, and that text. No text if the frame says anything more."""
    try:
        chunk = json.loads(frame.removeprefix(b"data:").decode())
        (choice,) = chunk["choices"]
        delta = choice["delta"]
        fields = [name for name, value in delta.items() if value and name != "role"]
        # vLLM sends the same reasoning under two names.
        (text,) = {delta[name] for name in fields}
    except (ValueError, LookupError, TypeError, AttributeError):
        return None, [], ""
    says_more = (
        choice.get("finish_reason") or choice.get("logprobs") or chunk.get("usage") or "error" in chunk
    )
    if says_more or not isinstance(text, str) or not _TEXT_FIELDS.issuperset(fields):
        return None, [], ""
    return chunk, fields, text
