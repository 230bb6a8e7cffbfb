"""Real servers: keys, prices, refusals and their models' malformed calls."""

__all__ = ["images", "keys", "malformed_calls", "prices", "provider", "refusals", "routes", "voters"]
