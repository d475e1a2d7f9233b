"""A model's HTTP API on loopback, whose every response the test writes as it goes."""

import json
import queue
import selectors
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from http.client import parse_headers

from tests.support.wire_formats import OpenAIChat

WAIT_SECONDS = 90


class Call:
    """One request, and the means to answer it from any thread."""

    def __init__(self, connection, wire, path, headers, body):
        self.path = path
        self.headers = headers
        self.body = body
        self.connection = connection
        self._wire = wire(body)
        self._has_started = self._has_ended = self._used_tool = False
        self.messages = self._wire.messages()
        self.tool_names = self._wire.tool_names()
        self.tool_results = self._wire.tool_results()
        self.last_user_text = ["", *self._wire.user_texts()][-1]
        self.text = "\n".join(self._wire.texts())

    def say(self, text):
        self.send(self._wire.say(text))

    def think(self, text):
        self.send(self._wire.think(text))

    def use_tool(self, name, arguments, call_id=None):
        self._used_tool = True
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.send(self._wire.use_tool(name, written, call_id))

    def finish(self, reason=None, input_tokens=10, output_tokens=5):
        """`reason` is in OpenAI's words, whatever the wire: stop, tool_calls, length or content_filter."""
        reason = reason or ("tool_calls" if self._used_tool else "stop")
        self.send(self._wire.finish(reason, input_tokens, output_tokens), is_last=True)

    def reply(self, text):
        self.say(text)
        self.finish()

    def fail(self, status, message="The scripted model failed.", code=None, headers=None):
        """An error response or, once the stream has begun, an error event in it."""
        error = self._wire.error(status, message, code)
        if self._has_started:
            self.send(self._wire.error_event(error), is_last=True)
            return
        self.answer(status, error, headers)

    def answer(self, status, body, headers=None):
        """Any JSON, in place of a stream."""
        self._has_started = self._has_ended = True
        self.connection.write(_json_response(status, body, headers))

    def delta(self, **fields):
        """Any delta, in the chat-completions format."""
        self.send(self._wire.delta(fields))

    def drop(self):
        self.connection.cut()

    def end_without_finish(self):
        self.send("", is_last=True)

    def wait_closed(self):
        assert self.connection.closed.wait(WAIT_SECONDS), "The client kept the model's connection open."

    def send(self, frames, is_last=False):
        """Raw text or bytes of the event stream."""
        if self._has_ended:
            return
        content = frames.encode() if isinstance(frames, str) else frames
        written = b"%x\r\n%b\r\n" % (len(content), content) if content else b""
        if not self._has_started:
            written = (
                _head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}) + written
            )
        self._has_started, self._has_ended = True, is_last
        self.connection.write(written + (b"0\r\n\r\n" if is_last else b""))


class ScriptedModel:
    """Requests that offer tools are turns. Those that offer none, titles and summaries, are plain."""

    def __init__(self, wire=OpenAIChat):
        self.calls = []
        self.on_turn = None
        self.on_plain = lambda call: call.reply("A title")
        self.pages = {}
        """The JSON that a GET of each path answers."""
        self._wire = wire
        self._turns = queue.SimpleQueue()
        self._plain = queue.SimpleQueue()
        self._connections = []
        self._failures = []

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._stop_signal, self._stop_sender = socket.socketpair()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}{self._wire.base_path}"
        self._acceptor = _start(self._accept)
        return self

    def __exit__(self, *_):
        self._stop_sender.close()
        self._acceptor.join(WAIT_SECONDS)
        self._stop_signal.close()
        self._listener.close()
        for connection in self._connections:
            connection.cut()
        for connection in self._connections:
            connection.closed.wait(WAIT_SECONDS)
        self._raise_failure()

    def next_call(self, timeout=WAIT_SECONDS):
        return self._take(self._turns, "offers tools", timeout)

    def next_plain_call(self, timeout=WAIT_SECONDS):
        return self._take(self._plain, "offers no tools", timeout)

    def _take(self, waiting, kind, timeout):
        with suppress(queue.Empty):
            return waiting.get(timeout=timeout)
        self._raise_failure()
        raise AssertionError(f"No request that {kind} came in {timeout} s ({len(self.calls)} before).")

    def _raise_failure(self):
        if self._failures:
            raise self._failures.pop(0)

    def _accept(self):
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._stop_signal, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                with suppress(ConnectionError):
                    self._connections.append(_Connection(self._listener.accept()[0]))
                    _start(self._serve, self._connections[-1])

    def _serve(self, connection):
        for path, headers, body in connection.requests():
            if body is None:
                connection.write(_json_response(200 if path in self.pages else 404, self.pages.get(path)))
                continue
            call = Call(connection, self._wire, path, headers, body)
            self.calls.append(call)
            script, waiting = (self.on_turn, self._turns) if call.tool_names else (self.on_plain, self._plain)
            if script:
                # A thread for the request, so that this one still notices when the client leaves.
                _start(self._run, script, call)
            else:
                waiting.put(call)

    def _run(self, script, call):
        try:
            script(call)
        except Exception as failure:
            self._failures.append(failure)
            call.drop()


class _Connection:
    def __init__(self, accepted):
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = accepted
        self.closed = threading.Event()

    def requests(self):
        with suppress(OSError), self._socket, self._socket.makefile("rb") as reader:
            while (line := reader.readline()).endswith(b"\n"):
                headers = parse_headers(reader)
                length = 0 if line.startswith(b"GET ") else int(headers.get("Content-Length", -1))
                if length < 0 or len(content := reader.read(length)) < length:
                    break
                yield line.split()[1].decode(), headers, json.loads(content or "null")
        self.closed.set()

    def write(self, content):
        with suppress(OSError):
            self._socket.sendall(content)

    def cut(self):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def _json_response(status, body, headers=None):
    content = json.dumps(body).encode()
    fields = {"Content-Type": "application/json", "Content-Length": len(content), **(headers or {})}
    return _head(status, fields) + content


def _head(status, fields):
    phrase = {known.value: known.phrase for known in HTTPStatus}.get(status, "Error")
    lines = [f"HTTP/1.1 {status} {phrase}", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def _start(target, *arguments):
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread
