"""How a search reaches a tape."""

from collections.abc import Callable, Sequence
from typing import Any

Read = Callable[[str, Sequence[object], Callable[[], Any]], Any]
"""Makes a read, or answers it from a tape in JSON values. `NoteStore.query` is one, but tapes only a file's reads."""
