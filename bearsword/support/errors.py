"""Errors that a user can fix, and the helpers that word them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class UserError(ValueError):
    """Bad input. The command line prints the message alone, with no traceback."""


class SetupError(UserError):
    """A missing extra, or a wrong key or model. Every run would fail the same way, so a sweep stops."""


class DatabaseError(UserError):
    """A database server cannot be reached, or has refused. The call may be made again later."""


def suggest(word: object, names: Iterable[str]) -> str:
    """Name the valid word nearest to `word`, or list them all where none is near."""
    valid = list(names)
    nearest = get_close_matches(str(word).casefold(), valid, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Valid names: {', '.join(valid)}."


def require_extra(extra: str, module: str) -> None:
    """Stop with the install command unless `module`, which the extra provides, is installed."""
    if find_spec(module) is None:
        advice = f"In the bearsword checkout, run: pip install '.[{extra}]' (or put a wheel's path in place of the dot)"
        raise SetupError(f"This needs the {extra!r} extra. {advice}")
