"""Somebody else's server. Each start and each call of `add` is a line in the file that CALLS names."""

import os
from pathlib import Path

import anyio
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("other", log_level="CRITICAL")


def record(line):
    with Path(os.environ["CALLS"]).open("a") as file:
        print(line, file=file)


@server.tool(name="maths.add")
def add(a: int, b: int = 10) -> int:
    """Add two numbers."""
    record(f"add {a} {b}")
    if a < 0:
        raise ToolError("a is negative")
    return a + b


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def picture() -> Image:
    return Image(data=b"picture", format="png")


@server.tool()
async def hang() -> None:
    await anyio.sleep(600)


@server.tool()
def crash() -> None:
    os._exit(1)


if __name__ == "__main__":
    record("start")
    server.run()
