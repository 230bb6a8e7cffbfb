"""The bear-and-sword maze: its game, its agents, its prompts and its columns."""

__all__ = ["features", "game", "scenario", "simulation"]
