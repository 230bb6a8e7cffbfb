"""A sweep's model runs: their tapes, their limits and what they would cost."""

__all__ = ["admission", "dry_run", "lockstep", "run", "shelf", "workflows"]
