"""What decides the forced steps on any task: the memory state, its features, prices, and the loop of a run."""

__all__ = [
    "compiled_loop",
    "explaining",
    "live",
    "loop",
    "memory_state",
    "observer",
    "play",
    "prices",
    "telling",
    "text_features",
    "use",
]
