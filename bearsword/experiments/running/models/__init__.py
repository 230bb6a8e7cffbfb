"""A sweep's model runs: their tapes, their limits and what they would cost."""

__all__ = ["admission", "estimate", "lockstep", "noise", "partial", "run", "tape_index", "taped_arms"]
