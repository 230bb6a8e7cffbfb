"""Names that a model can call, for another server's tools. Providers take up to 64 letters, digits, `_` and `-`."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from hashlib import sha256

MAX_NAME = 64
_DIGEST = 8


def tool_names(server: str, tools: Sequence[str], taken: Container[str]) -> list[str]:
    """SERVER_tool for each. Where making that fit would give two tools one name, a digest tells them apart.

    >>> tool_names("s", ["a.b", "a_b", "c.d"], ())
    ['s_a_b_cda64c94', 's_a_b', 's_c_d']
    """
    whole = [f"{server}_{tool}" for tool in tools]
    cut = [_legal(name)[:MAX_NAME] for name in whole]
    uses = Counter(cut)
    return [
        _with_digest(name) if short != name and (uses[short] > 1 or short in taken) else short
        for name, short in zip(whole, cut, strict=True)
    ]


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _with_digest(name: str) -> str:
    """A long name loses its middle, since similar names mostly differ at the end."""
    legal = f"{_legal(name)}_{sha256(name.encode()).hexdigest()[:_DIGEST]}"
    return legal if len(legal) <= MAX_NAME else f"{legal[: MAX_NAME // 2 - 1]}_{legal[-MAX_NAME // 2 :]}"
