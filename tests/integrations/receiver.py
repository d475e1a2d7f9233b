import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.sockets import WAIT_SECONDS


class Received(NamedTuple):
    body: bytes
    headers: dict
    path: str


class Receiver(ThreadingHTTPServer):
    """A server on loopback that keeps what is posted to it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = queue.SimpleQueue()
        self.statuses = []
        """Its next answers, each a status or the JSON of a 200; after them, 204."""
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next(self):
        return self.requests.get(timeout=WAIT_SECONDS)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.statuses.pop(0) if self.server.statuses else 204
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.put(Received(body, dict(self.headers), self.path))
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Location", "http://hooks.test/elsewhere")
        self.end_headers()
        if not isinstance(answer, int):
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
