import json
import time

from websockets.exceptions import ConnectionClosed
from websockets.protocol import State
from websockets.sync.client import connect

WAIT_SECONDS = 90
LEGACY = "graphql-ws"


class Socket:
    """A WebSocket in either GraphQL protocol."""

    def __init__(self, url, protocol="graphql-transport-ws", **options):
        self.patience = WAIT_SECONDS
        self._is_legacy = protocol == LEGACY
        address = f"{url.replace('http', 'ws', 1)}/graphql"
        options = {"max_size": None, "max_queue": None, "close_timeout": 1, **options}
        self.connection = connect(
            address, subprotocols=[protocol], proxy=None, open_timeout=WAIT_SECONDS, **options
        ).__enter__()

    def close(self):
        self.connection.close()

    def is_open(self):
        try:
            self.connection.ping(ack_on_close=True).wait(WAIT_SECONDS)
        except ConnectionClosed:
            return False
        return self.connection.state is State.OPEN

    def send(self, **message):
        self.connection.send(json.dumps(message))

    def receive(self):
        deadline = time.monotonic() + self.patience  # Keep-alives must not prolong the wait.
        while True:
            message = json.loads(self.connection.recv(max(deadline - time.monotonic(), 0)))
            if message["type"] not in ("ka", "ping"):
                return message

    def close_code(self):
        """Reads until the server closes the socket."""
        try:
            while True:
                self.receive()
        except ConnectionClosed as closed:
            return closed.rcvd.code

    def sign_in(self, token):
        self.send(type="connection_init", payload={"Authorization": f"Bearer {token}"})
        assert self.receive()["type"] == "connection_ack"
        return self

    def subscribe(self, query, /, operation="1", **variables):
        self.send(
            type="start" if self._is_legacy else "subscribe",
            id=operation,
            payload={"query": query, "variables": variables},
        )
        return self

    def event(self):
        """The value of the next result's only field."""
        message = self.receive()
        assert message["type"] in ("next", "data"), message
        assert not message["payload"].get("errors"), message
        [value] = message["payload"]["data"].values()
        return value
