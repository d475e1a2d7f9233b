"""A model that streams at a set rate. Each token is the time at which it was written."""

import asyncio
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

SLOT_SECONDS = 0.002
STAMP_PERIOD = 100_000
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


def stamp():
    """Six characters, like a word: milliseconds on a clock that wraps."""
    return b"%05d " % (time.monotonic() * 1000 % STAMP_PERIOD)


def delays(text):
    now = time.monotonic() * 1000
    return [(now - int(token)) % STAMP_PERIOD / 1000 for token in text.split()]


def frame(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = {
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
    }
    return f"data: {json.dumps(chunk, separators=(',', ':'))}\n\n".encode()


def chunked(content):
    return b"%x\r\n%b\r\n" % (len(content), content)


TOKEN = chunked(frame({"content": "@@@@@@"}))
END = chunked(frame({}, "stop") + b"data: [DONE]\n\n") + b"0\r\n\r\n"


def moment():
    return asyncio.get_running_loop().create_future()


@dataclass
class Script:
    """One reply, and futures for when it was asked for, finished or hung up on."""

    prompt: str
    tokens: int
    rate: float
    asked: asyncio.Future = field(default_factory=moment)
    finished: asyncio.Future = field(default_factory=moment)
    closed: asyncio.Future = field(default_factory=moment)


def reach(future):
    if not future.done():
        future.set_result(time.perf_counter())


class Model:
    def __init__(self):
        self.scripts = []
        self.slots = defaultdict(list)

    async def __aenter__(self):
        self._server = await asyncio.get_running_loop().create_server(
            lambda: Connection(self), "127.0.0.1", 0, backlog=4096
        )
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_):
        self._server.close()

    def script(self, tokens, rate=50):
        self.scripts.append(Script(f"script-{len(self.scripts)}", tokens, rate))
        return self.scripts[-1]

    def at(self, when, action):
        """Streams share timers, or the harness would be the bottleneck."""
        slot = int(when / SLOT_SECONDS) + 1
        if slot not in self.slots:
            asyncio.get_running_loop().call_later(slot * SLOT_SECONDS - time.monotonic(), self._run, slot)
        self.slots[slot].append(action)

    def _run(self, slot):
        for action in self.slots.pop(slot):
            action()


class Connection(asyncio.Protocol):
    def __init__(self, model):
        self._model = model
        self._received = b""
        self._script = None

    def connection_made(self, transport):
        self._transport = transport

    def connection_lost(self, _):
        if self._script:
            reach(self._script.closed)

    def data_received(self, data):
        self._received += data
        head, gap, body = self._received.partition(b"\r\n\r\n")
        if gap and head.startswith(b"GET "):  # Antiphon asks for the model's window.
            self._transport.close()
            return
        if not gap or len(body) < int(re.search(rb"(?i)content-length: *(\d+)", head)[1]):
            return
        self._received = b""
        start = HEAD + chunked(frame({"role": "assistant", "content": ""}))
        if b"Write a title" in body:
            self._transport.write(start + chunked(frame({"content": "A title"})) + END)
            return
        self._script = self._model.scripts[max(map(int, re.findall(rb"script-(\d+)", body)))]
        reach(self._script.asked)
        self._transport.write(start)
        self._left, self._due = self._script.tokens, time.monotonic()
        self._write_token()

    def _write_token(self):
        if self._transport.is_closing():
            return
        if not self._left:
            self._transport.write(END)
            reach(self._script.finished)
            return
        self._transport.write(TOKEN.replace(b"@@@@@@", stamp()))
        self._left -= 1
        self._due += 1 / self._script.rate
        self._model.at(self._due, self._write_token)
