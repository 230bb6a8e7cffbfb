"""The most that a tool can do to memory. A client is told this, and may decide by it whether to ask its user."""

from enum import IntEnum

from bearsword.tools import Charge, Tool

_READ_ONLY = ("workflow_list", "workflow_next", "getvar")
_ADDITIVE = ("memory_new", "memory_append_string", "memory_triple_new", "setvar")


class Effect(IntEnum):
    READ_ONLY = 0
    ADDITIVE = 1
    DESTRUCTIVE = 2


def effect_of(tool: Tool) -> Effect:
    if tool.charge is Charge.READ or tool.name in _READ_ONLY:
        return Effect.READ_ONLY
    return Effect.ADDITIVE if tool.name in _ADDITIVE else Effect.DESTRUCTIVE
