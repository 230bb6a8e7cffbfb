"""What the single and vector environments share: checking their arguments, their time limit, and seeding."""

from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import gymnasium
from gymnasium.envs.registration import EnvSpec

from bearsword.support.chance import fit_seed
from bearsword.support.errors import UserError

Observation = TypeVar("Observation")
Act = TypeVar("Act")

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}
ARGUMENTS = "The environment's arguments"
NOT_PLAYING = "Call reset() before the first step, and after an episode has ended."


def checked_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, *METADATA["render_modes"]):
        raise UserError(f"render_mode is 'ansi', 'rgb_array' or None, not {render_mode!r}.")
    return render_mode


class LimitedEnv(gymnasium.Env[Observation, Act]):
    """It ends its own episodes, at a length that its arguments set, so the registry cannot hold its time limit."""

    longest_episode: int | None = None
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """Wrappers read the limit from here."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, max_episode_steps=self.longest_episode)


class SeededEnv(LimitedEnv[Observation, Act]):
    """`reset(seed=s)` starts at episode 0 of seed s, and each later `reset()` goes on to its next episode."""

    metadata: ClassVar[dict[str, Any]] = METADATA  # type: ignore[misc]

    def __init__(self, render_mode: str | None) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._seeded = self._playing = False

    def _start(self, seed: int) -> None:
        raise NotImplementedError

    def _seed(self, seed: int | None) -> None:
        """Get ready for a reset."""
        if seed is not None or not self._seeded:
            super().reset(seed=seed if seed is None else fit_seed(seed))
            self._start(fit_seed(self.np_random_seed % 2**128))
        self._seeded = self._playing = True
