"""An MCP server with sessions, whose tools and results the official SDK would not write."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

NAME, NUMBER = {"name": {"type": "string"}}, {"number": {"type": "integer"}}
SCHEMAS = {
    "count": {"type": "object"},
    "no_schema": None,
    "bare_array": {"type": "object", "properties": {"rows": {"type": "array"}}},
    "either": {"anyOf": [{"properties": NAME, "required": ["name"]}, {"properties": NUMBER}]},
    "old_draft": {
        "properties": {"size": {"type": "int", "required": True, "minimum": 0, "exclusiveMinimum": True}}
    },
    "not_an_object": {"type": "string"},
    "dangling": {"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}},
    "nonsense": {"type": "object", "properties": ["a"]},
}


class OddMcpServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.sessions = set()
        self.lost_session_status = 404
        self.calls = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    """A call's result is whatever its argument `result` holds."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, session = request["method"], self.headers["Mcp-Session-Id"]
        if method == "initialize":
            self.server.sessions.add(session := uuid4().hex)
            info = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "odd", "version": "1"},
            }
            self._send(200, request, session, result=info)
        elif session not in self.server.sessions:
            status = self.server.lost_session_status if session else 400
            self._send(status, request, error={"code": -32000, "message": "No valid session ID"})
        elif method == "tools/list":
            tools = [
                {"name": name, "inputSchema": schema, "outputSchema": {"type": "object"}}
                for name, schema in SCHEMAS.items()
            ]
            self._send(200, request, result={"tools": tools})
        elif method == "tools/call":
            self.server.calls += 1
            self._send(200, request, result=request["params"]["arguments"]["result"])
        else:
            self._send(202, request)

    def _send(self, status, request, session=None, **fields):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if session:
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()
        if fields:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **fields}).encode())

    def log_message(self, *_):
        pass
