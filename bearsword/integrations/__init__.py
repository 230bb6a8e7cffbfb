"""bearsword inside other people's agents. Each framework is a thin module behind an extra of its own."""

__all__ = ["mcp", "moving", "rehearsal"]
