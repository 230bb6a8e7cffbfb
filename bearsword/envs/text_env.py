"""BearSword/TextMaze-v0: the maze, played with words."""

import string
from typing import Any

from gymnasium.spaces import Text

from bearsword.envs.base import METADATA, LimitedEnv
from bearsword.envs.maze_env import MazeEnv
from bearsword.support.errors import UserError, suggest
from bearsword.tasks.maze.game.actions import MAX_ACTION_TEXT, parse_action
from bearsword.tasks.maze.game.maps import glyph_rows
from bearsword.tasks.maze.game.rules import grid_of
from bearsword.tasks.maze.game.text import WORDING, Language, sight_of

_WORDS = frozenset(string.ascii_letters + string.digits + string.punctuation + " \n" + repr(WORDING))
_KANA = frozenset(map(chr, range(0x3041, 0x30FD)))
_JAPANESE = _KANA | frozenset("北南東西移向方闘殺斬攻撃退治拾休何　")


class TextMazeEnv(LimitedEnv[str, str]):
    """Maze-v0, with text for actions and observations.

    Actions: text such as "go up", "North", "kill bear" or "上に行く". Text that names no action, or several, costs
    the turn, and the next observation lists the valid ones.

    Observation: the view in glyphs, the position, whether the player is armed, and the last action with its result.

    Reward, episode end and info are those of Maze-v0. After a reset, `info["map"]` is the full map, with ？ for each
    bear and sword, and `info["legend"]` explains the glyphs.

    Arguments: those of Maze-v0; `language`, "en" or "ja"; and `hint`, whether a lost fight mentions the sword.
    """

    metadata = METADATA

    def __init__(
        self, render_mode: str | None = None, language: Language = "en", hint: bool = True, **arguments: Any
    ) -> None:
        if language not in WORDING:
            raise UserError(f"unknown language {language!r}. {suggest(language, WORDING)}")
        self._maze = MazeEnv(render_mode, **arguments)
        self.render_mode, self._view = render_mode, self._maze.arguments.view
        self._language, self._hint, self.longest_episode = language, hint, self._maze.longest_episode
        self.observation_space = Text(self._view * (self._view + 1) + 300, charset="".join(sorted(_WORDS)))
        self.action_space = Text(MAX_ACTION_TEXT, charset="".join(sorted(_WORDS | _JAPANESE)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        observation, info = self._maze.reset(seed=seed)
        self._np_random, self._np_random_seed = self._maze.np_random, self._maze.np_random_seed
        info["map"] = "\n".join(glyph_rows(grid_of(self._maze.game["maze"]), marked=True))
        info["legend"] = WORDING[self._language].legend
        return sight_of(observation, info["action_mask"], self._view).text(self._language), info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise ValueError(f"An action is text, such as 'up', not {action!r}.")
        number = parse_action(action)
        observation, reward, win, timeout, info = self._maze._play(number)
        sight = sight_of(observation, info["action_mask"], self._view, number, info["outcome"])
        return sight.text(self._language, hint=self._hint), reward, win, timeout, info

    def render(self) -> Any:
        return self._maze.render()

    def action_masks(self) -> Any:
        return self._maze.action_masks()
