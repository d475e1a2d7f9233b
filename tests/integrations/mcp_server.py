"""An MCP server on the official SDK. With a port it serves streamable HTTP, else stdio."""

import os
import sys

import anyio
from mcp.server import MCPServer

server = MCPServer("lab", log_level="ERROR")
deleted = []


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def delete_run(name: str) -> str:
    """Delete a run."""
    deleted.append(name)
    return f"Deleted so far: {', '.join(deleted)}"


@server.tool(name="env.read")
def read_variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
