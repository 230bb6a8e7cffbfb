"""Variables, and which of them outlive the workflow that set them."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from bearsword.workflows.expressions import Value, as_text, checked
from bearsword.workflows.steps import Performer

DONE = "subwork_done"
RESULT = "result"
SCRATCHPAD = "scratchpad"
BOARDS = ("core", "plan", SCRATCHPAD)
BUILT_IN = (DONE, RESULT, *BOARDS)


def is_scratchpad(note_id: object) -> bool:
    """The scratchpad is also a note, whose id is its name."""
    return str(note_id).strip("[] ").casefold().removeprefix("memory:") == SCRATCHPAD


class Variables(Mapping[str, Value]):
    """A called workflow sees its caller's variables. Only those that it declares `global` change for the caller."""

    def __init__(self, performer: Performer, given: Mapping[str, Value]) -> None:
        self._boards = performer.boards
        self._toolbox = performer.toolbox
        self._values: ChainMap[str, Value] = ChainMap({**dict.fromkeys(BUILT_IN, ""), DONE: False, **given})

    def __getitem__(self, name: str) -> Value:
        return self._boards[name] if name in self._boards else self._values[name]

    def __setitem__(self, name: str, value: Value) -> None:
        if name in self._boards:
            # Through the board's own tool, which keeps it within its size.
            self._toolbox[f"update_{name}"].function(as_text(value))
        else:
            self._values[name] = checked(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @contextmanager
    def scope(self, shared: list[str], *, called: bool) -> Iterator[None]:
        """A workflow's own variables. One that is not `called` has no caller to restore core and plan for."""
        kept = {*shared, SCRATCHPAD, RESULT}
        boards = {name: text for name, text in self._boards.items() if called and name not in kept}
        self._values = self._values.new_child({} if DONE in kept else {DONE: False})
        try:
            yield
        finally:
            own, self._values = self._values.maps[0], self._values.parents
            self._values.update({name: value for name, value in own.items() if name in kept})
            self._boards.update(boards)
