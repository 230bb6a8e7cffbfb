"""`model: mock`: an offline scripted model that knows only the messages that it is sent."""

__all__ = ["fillers", "model", "prompt"]
