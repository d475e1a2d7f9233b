"""An MCP server with one tool, so that the demo has a call to approve.

It speaks the protocol itself: importing the SDK would hold up the demo's first reply by seconds.
"""

import json
import sys
from typing import Any

TOOL = {
    "name": "deploy",
    "description": "Pretend to deploy a run's model. Nothing happens.",
    "inputSchema": {"type": "object", "properties": {"run": {"type": "string"}}},
}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "demo", "version": "1"},
    },
    "ping": {},
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "Deployed, though only in pretence."}]},
}


def answer(method: str) -> dict[str, Any]:
    if method in RESULTS:
        return {"result": RESULTS[method]}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(
                json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request["method"])}), flush=True
            )
