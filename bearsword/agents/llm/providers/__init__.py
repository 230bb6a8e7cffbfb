"""Real servers: keys, prices, refusals and the slips of their models."""

__all__ = ["keys", "prices", "provider", "refusals", "routes", "slips", "voters"]
