"""Real servers: keys, prices, refusals and the slips of their models."""

__all__ = ["images", "keys", "prices", "provider", "refusals", "routes", "slips", "voters"]
