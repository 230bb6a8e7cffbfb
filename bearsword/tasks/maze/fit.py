"""A model's slip and distraction: each of its moves, against what the planner would do with the same prompt."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from random import Random
from typing import Any, ClassVar, NamedTuple

from bearsword.agents.llm.messages import Request
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.tasks.maze.game.maps import GLYPHS
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.model.mock import choose_action, view_of
from bearsword.tasks.maze.player import Traits
from bearsword.tasks.protocol import Estimator, Keys, Trial

MOVES = frozenset({"up", "down", "left", "right"})
# The planner settles a tie with one draw. Between them, these seeds draw every side of a tie of two, three or four.
_TIE_BREAKS = range(6)


class Choice(NamedTuple):
    forced_steps: int
    best_moves: int
    """How many of the four moves the planner might make."""
    best_deeds: int
    """1 if it might fight or take."""


def best_actions(prompt: ParsedPrompt) -> set[str]:
    """Empty where the prompt shows no view."""
    view = view_of(prompt)
    return {choose_action(Traits(), prompt, view, Random(seed)) for seed in _TIE_BREAKS} if view else set()


class MazeEstimator(Estimator):
    meanings: ClassVar[Mapping[str, str]] = {
        "slip": "The chance of a move other than the one that the planner meant.",
        "distraction": "The chance that a forced step makes the model lose its plan and move at random.",
    }
    counted = "{trials:,} moves at {units:,} different places"
    caveat = "How well the model reads and writes notes is not fitted: the scenario's own settings stay."

    def __init__(self, force: str) -> None:
        self.settings = {"force": force}

    def trials(self, events: Iterable[Keys]) -> Iterator[Trial]:
        """A model that errs at a place tends to err there again, so a place in a maze is the unit."""
        layout, asked = _walls([]), None
        for event in events:
            if event["type"] == "call":
                prompt = ParsedPrompt(Request(event["messages"]))
                asked = prompt if "command" in prompt.ends_with else asked
            elif event["type"] == "turn":
                # Only the walls count, since a maze stays the same one when its bear is slain.
                layout = _walls(event["maze"]) if "maze" in event else layout
                yield _judged((layout, *event["position"]), asked, event["action"])
                asked = None

    def chance(self, traits: Any, condition: Choice) -> float:
        """That `fumble` gives one of the best actions. A slip or a random move may hit on one by luck."""
        steps, moves, deeds = condition
        focus, by_luck = (1 - traits.distraction) ** steps, moves / 4
        after_slip = (moves * (moves - 1) / 3 + deeds * by_luck) / (moves + deeds)
        return float(focus * (1 - traits.slip + traits.slip * after_slip) + (1 - focus) * by_luck)

    def unidentified(self, conditions: Collection[Choice]) -> dict[str, str]:
        counts = {choice.forced_steps for choice in conditions}
        if counts == {0}:
            return {"distraction": "no move came after a forced step"}
        if len(counts) == 1:
            return {"distraction": "every move came after as many forced steps, so slip includes their effect"}
        return {}


def _walls(rows: list[str]) -> tuple[tuple[bool, ...], ...]:
    return tuple(tuple(glyph == GLYPHS[Cell.WALL] for glyph in row) for row in rows)


def _judged(place: Any, prompt: ParsedPrompt | None, action: str) -> Trial:
    if prompt is None or not (best := best_actions(prompt)):
        return Trial(place, None, 0.0, "left out, since the model was not asked for the move")
    if best >= MOVES:
        return Trial(place, None, 0.0, "left out, since the planner thought every move as good")
    remark = "with no valid action, counted against the model" * (action == "none")
    return Trial(place, Choice(prompt.memory_steps, len(best & MOVES), len(best - MOVES)), action in best, remark)
