"""The Model Context Protocol, both ways: our tools for other agents, and other servers' tools for ours."""

from bearsword.support.errors import require_extra

require_extra("mcp", "mcp")

__all__ = ["client", "server", "service", "workflow_tools"]
