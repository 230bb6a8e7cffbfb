"""Long conversations: an assistant hears messages, and is later asked about them."""

__all__ = ["data", "library", "scenario", "simulation", "suite"]
