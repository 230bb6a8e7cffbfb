"""A language model as an agent: forced steps, a bounded context, spending limits and a tape."""

__all__ = [
    "agent",
    "boards",
    "budget",
    "calls",
    "counts",
    "messages",
    "policy",
    "prompts",
    "providers",
    "settings",
    "tape_format",
    "tapes",
]
