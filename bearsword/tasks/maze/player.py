"""What the maze tells an agent that runs in Python, and what it asks back."""

from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from bearsword.tasks.maze.game.text import Sight

Force = Literal["prompt", "inject", "branch", "none"]
MAX_SUMMARY_CELLS = 10_000  # More than any maze has.


class Traits(NamedTuple):
    """The failings of the scripted agent and the mock model. A real model brings its own."""

    slip: float = 0.0
    distraction: float = 0.0
    wrong_note: float = 0.0
    summary_loss: float = 0.0
    summary_cells: int = MAX_SUMMARY_CELLS


class Briefing(NamedTuple):
    """What an agent is told as an episode begins."""

    episode: int
    context: int
    """Finished exchanges that the agent may keep. The current view comes on top of them."""
    note_size: int
    """The side of the square of cells that one note may describe."""
    map_note: bool
    """Whether `full_map` is a note from the start. Otherwise only the opening quiz may show it."""
    full_map: str
    """The map in the original glyphs, with ？ for each bear and sword."""
    force: Force | None = None
    """How memory steps are forced, where the scenario says."""
    notes_kept: bool = False
    """Whether this is the last episode's maze again, and the notes on it are to be kept."""
    lesson_due: bool = False
    """Whether the scenario asks for a lesson from the last episode."""
    last_won: bool = False
    """Whether the last episode ended at the goal."""


class Move(NamedTuple):
    """What an agent did in one turn."""

    action: int
    """An `Action`, or `NO_ACTION`."""
    reads: int
    """Reads made, forced or voluntary. Each is one exchange and costs `op_cost`."""
    writes: int
    """Writes made, forced or voluntary. Each is one exchange and costs `op_cost`."""
    notes: int
    """Notes about this maze that are now in the store, the map included."""


class Player(Protocol):
    def begin(self, briefing: Briefing) -> None:
        """Start an episode with an empty context."""

    def forget(self, context: int) -> None:
        """Empty the context, which holds `context` exchanges from now on. Notes stay."""

    def play(self, sight: "Sight", arm: int) -> Move:
        """Take the arm's forced steps, then choose an action."""

    def spreads(self) -> tuple[float, float]:
        """The spread of the last ten notes read, and of all notes. Only the `original` reward asks."""
