"""A user's own scripted policy: a plain class that is told what it sees, and asked to read, write and move."""

from typing import Any, Protocol

from bearsword.bandits.arms import FORCED, Write
from bearsword.support.errors import UserError
from bearsword.support.plugins import check_methods, check_settings, load_class
from bearsword.tasks.maze.game.actions import parse_action
from bearsword.tasks.maze.game.text import Sight
from bearsword.tasks.maze.player import Briefing, Move

_FORCED = FORCED.tolist()


class MazePolicy(Protocol):
    """Built as `Class(seed)`, once for a run. It may also have `forget(context)` and `spreads()`, as a `Player` has."""

    def begin(self, briefing: Briefing) -> None:
        """A new episode starts. `briefing.full_map` is empty unless the scenario has `map_note`."""

    def see(self, sight: Sight) -> None: ...

    def read(self) -> None: ...

    def write(self, summary: bool) -> None: ...

    def move(self) -> int | str:
        """An `Action`, or text that names one."""


def load_policy(name: str, *, needs_spreads: bool = False) -> Any:
    found = load_class(name)
    check_methods(
        name, found, {"begin": ("briefing",), "see": ("sight",), "read": (), "write": ("summary",), "move": ()}
    )
    check_settings(name, found, 0)
    if needs_spreads and not hasattr(found, "spreads"):
        raise UserError(f"The original reward is made of the spreads of notes, and {name} has no spreads() method.")
    return found


class PolicyPlayer:
    """Each write counts as one more note, since the policy keeps its notes to itself."""

    def __init__(self, policy: MazePolicy) -> None:
        self._policy, self._notes = policy, 0

    def begin(self, briefing: Briefing) -> None:
        if not briefing.notes_kept:
            self._notes = int(briefing.map_note)
        self._policy.begin(briefing if briefing.map_note else briefing._replace(full_map=""))

    def forget(self, context: int) -> None:
        if hasattr(self._policy, "forget"):
            self._policy.forget(context)

    def play(self, sight: Sight, arm: int) -> Move:
        reads, write = _FORCED[arm]
        self._policy.see(sight)
        for _ in range(reads):
            self._policy.read()
        if write:
            self._policy.write(write == Write.SUMMARY)
            self._notes += 1
        action = self._policy.move()
        return Move(parse_action(action) if isinstance(action, str) else action, reads, int(write > 0), self._notes)

    def spreads(self) -> tuple[float, float]:
        last_read, every_note = self._policy.spreads()  # type: ignore[attr-defined]
        return last_read, every_note
