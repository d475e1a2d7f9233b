"""An MCP server on the official SDK. With a port it serves streamable HTTP, else stdio."""

import io
import os
import sys

import anyio
import PIL.Image
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image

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


@server.tool()
def plot() -> Image:
    picture = io.BytesIO()
    PIL.Image.new("RGB", (4, 4), "teal").save(picture, "PNG")
    return Image(data=picture.getvalue(), format="png")


@server.tool()
def whoami(context: Context) -> str:
    headers = context.request_context.request.headers
    return " ".join(f"{name}={value}" for name, value in headers.items() if name.startswith("x-"))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
