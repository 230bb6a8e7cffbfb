"""A small MCP server that is not ours, for the agent to use. examples/mcp_servers.json lists it."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("words", log_level="WARNING")


@server.tool()
def count(text: str) -> int:
    """Count the words of a text."""
    return len(text.split())


if __name__ == "__main__":
    server.run()
