"""BearSword/Memory-v0: an agent does a task, and the action is which memory steps to force on it first."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete

from bearsword.bandits.arms import ARM_COUNT, ARM_SHAPE, checked_choice
from bearsword.envs.base import ARGUMENTS, METADATA, NOT_PLAYING, SeededEnv
from bearsword.envs.picking import picking_spaces, show_picked, with_candidates
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.play import RESET, Play
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.plugins import class_name
from bearsword.support.yamlfile import explaining
from bearsword.tasks.protocol import Scenario
from bearsword.tasks.registry import agent_class, make_scenario, task_of


class NothingToDrawError(UserError, TypeError):
    """Stable-Baselines3 asks every environment for pictures, and tries again without them only after a `TypeError`."""


def checked_scenario(scenario: str | Scenario | None, keys: dict[str, Any]) -> Scenario:
    task = type(scenario) if isinstance(scenario, Scenario) else task_of({"base": scenario} | keys)
    with explaining(keys, ARGUMENTS, task.key_names()):
        found = make_scenario(scenario, **keys)
    if found.shape != ARM_SHAPE:
        raise UserError(f"The task {task.task_name!r} has no memory to schedule.")
    if idle := [key for key in found.feedback_keys if key in found.resolved()]:
        raise UserError(f"{idle[0]} has no effect, because an environment pays every step at once. Leave it out.")
    return found


def memory_spaces(scenario: Scenario) -> tuple[Box, Discrete[Any]]:
    """Only the features of a user's own task can lie outside [0, 1]."""
    bounded = np.isin(scenario.features, COMMON_FEATURES) | (scenario.user_class is None)
    largest = np.finfo(np.float32).max
    low, high = (np.where(bounded, *ends).astype(np.float32) for ends in ((0, -largest), (1, largest)))
    return Box(low, high), Discrete(ARM_COUNT)


class MemoryEnv(SeededEnv[Any, Any]):
    """When should an agent be made to read and write its notes?

    Actions: 3 x reads + write. Reads are 0 to 3. The write is 0 none, 1 append or 2 summary.

    Observation: the numbers that `feature_names` names. In the maze they are the 14 of `bearsword.Feature`.

    Reward: what the task pays, less the prices of the memory steps.

    An episode terminates at the task's end, such as the goal, and in the maze is truncated after `episode_turns`.
    Context and notes are then new.

    Info: the task's own. In the maze, `position` (x, y) and `outcome` (an `Outcome`; WAITED after a reset).

    Arguments: `scenario`, a name; `task` and any other key of a scenario; `render_mode`; and `agent`, which is
    "scripted", "module:Class", `{"model": ...}` or, in the maze, an object that follows the `Player` protocol.

    On conversations, `info["text"]` is the coming turn's text. With `candidates=True` each turn searches first. The
    observation is then `features`, and `candidates`: 30 rows of 1, a score, tokens and an age, or of zeros.
    `info["candidates"]` has them with their texts. An action is the write, and then a 1 for each candidate to show.
    """

    operations = (0, 0)
    """The reads and writes of the last turn, forced or voluntary."""

    def __init__(
        self,
        scenario: str | Scenario | None = None,
        agent: Any = "scripted",
        render_mode: str | None = None,
        candidates: bool = False,
        **keys: Any,
    ) -> None:
        self.scenario = checked_scenario(scenario, keys)
        self.feature_names, self.longest_episode = self.scenario.features, self.scenario.longest_episode
        if candidates and not self.scenario.host.searches:
            raise UserError("candidates=True needs a task in which a read is one search, such as conversations.")
        features, arms = memory_spaces(self.scenario)
        self.observation_space, self.action_space = picking_spaces(features) if candidates else (features, arms)
        self._picks = candidates
        self._new_play = _model_plays(self.scenario, agent) if isinstance(agent, dict) else None
        if self._new_play is None:
            self.play = self.scenario.play(_own_agent(self.scenario, agent))
            if not self.scenario.has_agent:  # Its policy plays through an `Agent`, which a vector could not copy.
                del self.play
                self._new_play = lambda seed: self.scenario.play()
        if not self.scenario.can_be_drawn:
            self.metadata = METADATA | {"render_modes": []}  # type: ignore[misc]
            if render_mode:
                raise NothingToDrawError(f"This task has nothing to draw, so render_mode is None, not {render_mode!r}.")
        super().__init__(render_mode)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._seed(seed)
        observation = np.empty(self.play.width, np.float32)
        *_, info = self.play.advance(RESET, observation)
        told = self.play.info(info)
        return self._searched(observation, told) if self._picks else observation, told

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded(NOT_PLAYING)
        play = self.play
        arm = show_picked(play, action) if self._picks else checked_choice(action, ARM_COUNT, "An action")
        observation = np.empty(play.width, np.float32)
        reward, ended, cut_off, reads, writes, info = play.advance(arm, observation)
        self._playing, self.operations = not (ended or cut_off), (reads, writes)
        told = play.info(info)
        return self._searched(observation, told) if self._picks else observation, reward, ended, cut_off, told

    def _searched(self, features: Array, info: dict[str, Any]) -> dict[str, Array]:
        """Also adds the candidates to `info`."""
        info["candidates"] = self.play.candidates() if self._playing else []
        return with_candidates(features, info["candidates"])

    def render(self) -> Any:
        if not self._seeded:
            raise ResetNeeded("Call reset() before render().")
        return self.render_mode and self.play.render(self.render_mode)

    def close(self) -> None:
        if hasattr(self, "play"):  # A model's is made at the first reset.
            self.play.close()

    def action_masks(self) -> Array:
        """Every arm can always be chosen. sb3-contrib asks for this."""
        return np.ones(ARM_COUNT, np.bool_)

    def __getstate__(self) -> dict[str, Any]:
        """The play comes first, so that one with a model can say why it cannot be copied."""
        return dict(sorted(vars(self).items(), key=lambda item: item[0] != "play"))

    def _start(self, seed: int) -> None:
        if self._new_play:
            self.close()
            self.play = self._new_play(seed)
        self.play.start(seed)


def _own_agent(scenario: Scenario, agent: Any) -> Any:
    if isinstance(agent, str):
        return agent_class(agent, [scenario])
    if not hasattr(agent, "play"):
        raise UserError(f"agent is 'scripted', 'module:Class', {{'model': ...}} or a Player, not {agent!r}.")
    return agent


def _model_plays(scenario: Scenario, keys: dict[str, Any]) -> Callable[[int], Play]:
    """A new agent for each seed. They share one budget, and so do those of the environment's copies."""
    # Slow to import, and most environments never need them.
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.budget import Limits, budget_for
    from bearsword.agents.llm.policy import PolicyModel, load_policy
    from bearsword.agents.llm.settings import ModelSettings

    if not scenario.takes_models:
        raise UserError("This task brings its own agent, so no model can play it.")
    given, policy = keys | scenario.forcing(keys.get("force")), None
    if keys.get("policy") is not None:
        if not scenario.takes_policies:
            raise UserError("Only a text environment takes a policy.")
        policy, given["policy"] = load_policy(keys["policy"]), class_name(keys["policy"])
    limits = given.pop("limits", None)
    settings = ModelSettings.of(**given)
    with explaining(limits, "The agent's limits", Limits.model_fields):
        budget = budget_for(settings, None if limits is None else Limits.model_validate(limits))

    def new_play(seed: int) -> Play:
        backend = PolicyModel(policy, given["policy"]) if policy else None
        return scenario.model_play(Agent(settings, "", seed=seed, limits=budget, backend=backend))

    return new_play
