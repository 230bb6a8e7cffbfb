"""What the single and vector environments share: checking their arguments, seeding and drawing."""

from collections.abc import Callable
from operator import index
from typing import Any, ClassVar, TypeVar

import gymnasium
from gymnasium.error import ResetNeeded
from pydantic import BaseModel, ValidationError

from bearsword.chance import fit_seed
from bearsword.errors import UserError
from bearsword.kernels import Array, Record
from bearsword.maze.drawing import draw_picture, draw_text
from bearsword.maze.names import Outcome
from bearsword.maze.rules import grid_of
from bearsword.yamlfile import Document, explain

Model = TypeVar("Model", bound=BaseModel)
Observation = TypeVar("Observation")
Act = TypeVar("Act")

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}
OUTCOMES = tuple(Outcome)
NOT_PLAYING = "Call reset() before the first step, and after an episode has ended."


def checked(build: Callable[..., Model], model: type[Model], arguments: dict[str, Any]) -> Model:
    try:
        return build(**arguments)
    except ValidationError as error:
        raise explain(error, Document(arguments, "The environment's arguments", {}), model.model_fields) from None


def checked_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, *METADATA["render_modes"]):
        raise UserError(f"render_mode is 'ansi', 'rgb_array' or None, not {render_mode!r}.")
    return render_mode


def checked_action(action: Any, count: int) -> int:
    try:
        if 0 <= (number := index(action)) < count:
            return number
    except TypeError:
        pass
    raise ValueError(f"An action is a whole number from 0 to {count - 1}, not {action!r}.")


def draw(game: Record, render_mode: str | None) -> Any:
    maze = game["maze"]
    if not game["episodes"]:
        raise ResetNeeded("Call reset() before render().")
    if render_mode == "ansi":
        return draw_text(grid_of(maze), maze["x"], maze["y"])
    return draw_picture(grid_of(maze), maze["x"], maze["y"], maze["armed"]) if render_mode else None


class GameEnv(gymnasium.Env[Observation, Act]):
    """`reset(seed=s)` starts at episode 0 of seed s, and each later `reset()` goes on to its next episode."""

    metadata: ClassVar[dict[str, Any]] = METADATA  # type: ignore[misc]

    def __init__(self, render_mode: str | None) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._seeded = self._playing = False

    @property
    def _games(self) -> Array:
        """A view, which is never kept: in a copy of the environment it would come apart from the state."""
        raise NotImplementedError

    @property
    def game(self) -> Record:
        return self._games[0]

    def render(self) -> Any:
        return draw(self.game, self.render_mode)

    def _seed(self, seed: int | None) -> None:
        """Get ready for a reset."""
        if seed is not None or not self._seeded:
            super().reset(seed=seed if seed is None else fit_seed(seed))
            self._games["seed"], self._games["episodes"] = fit_seed(self.np_random_seed % 2**128), 0
        self._seeded = self._playing = True
