"""Any Gymnasium environment whose observations and actions are text, played by a model or a scripted policy."""

__all__ = ["prompt", "scenario"]
