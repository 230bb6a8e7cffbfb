"""An `Agent`'s run in a text environment, with each turn on its tape."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import TypeVar

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import tagged
from bearsword.agents.mock.fillers import Skill
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.bandits.arms import FORCED, Write
from bearsword.scheduling.observer import Observer, feature_names
from bearsword.scheduling.play import RESET, Result
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.kernels import Array
from bearsword.tasks.observed import ObservedPlay
from bearsword.tasks.protocol import ModelPlay
from bearsword.tasks.text.environment import Environment, Source
from bearsword.tasks.text.prompt import action_in, quoted
from bearsword.tasks.text.remembering import AskedSteps, InjectedSteps, Steps
from bearsword.tasks.text.settings import TextSettings
from bearsword.tasks.text.watchdog import Watchdog

T = TypeVar("T")

_SUMMARISES = (FORCED[:, 1] == Write.SUMMARY).tolist()
_NO_INFO = (0.0, 0.0, 0.0, 0.0)


class TextPlay(ObservedPlay, ModelPlay):
    """Its info: whether an episode has finished, that episode's reward, the turn's price, and an unlisted action."""

    info_size = len(_NO_INFO)
    _last: str | None
    """The episode's last action."""
    _cut_off_at: int | None

    def __init__(self, settings: TextSettings, source: Source, agent: Agent) -> None:
        super().__init__(feature_names(()))
        self.agent, self._settings, self._source = agent, settings, source
        self._watchdog = Watchdog(settings.timeout)
        self._env: Environment | None = None
        self._act, self._choose = agent.prompts("text_act"), agent.prompts("text_choose")
        self._forces, self._is_policy = agent.settings.force != "none", bool(agent.settings.policy)
        is_asked = agent.settings.force in ("prompt", "branch")
        self._steps: Steps = AskedSteps(agent) if is_asked else InjectedSteps(agent, settings.context)
        agent.teach_mock(Skill(prose=_mock_action))
        agent.call_policy_with(partial(self._watchdog.call, f"The policy {agent.settings.policy}"))

    def start(self, seed: int) -> None:
        settings = self._settings
        self.close()
        self._env = Environment(settings.env, self._source, settings.env_args, self._watchdog)
        self._observe_with(Observer(settings.context + 1, settings.prices(), ()))
        self._seed, self._turn, self._episode = seed, 0, -1

    def watching(self, work: Callable[[], T]) -> T:
        return self._watchdog.watching(work)

    def close(self) -> None:
        if self._env:
            self._env.close()
        self._env = None

    def advance(self, arm: int, observation: Array) -> Result:
        env, agent = self._env, self.agent
        assert env, "start comes first"
        if arm == RESET:
            self._begin(env, observation)
            return 0.0, False, False, 0, 0, _NO_INFO
        self._turn += 1
        seen, listed, taken = env.observation, env.actions, arm * self._forces
        agent.situation = tagged("observation", seen)
        ending = tagged("actions", quoted("\n".join(listed))) + f"\n{self._choose}" if listed else self._act
        reply, self._recalled, reads, writes, new_notes = self._steps.take(taken, self._turn, seen, self._last, ending)
        action = reply if self._is_policy else action_in(reply, listed)
        self._last = quoted(action)
        agent.remember(self._last)
        gain, terminated, truncated = env.step(action)
        self._gained += gain
        truncated = not terminated and (truncated or self._turn == self._cut_off_at)
        price = self._observer.count(reads, writes, _SUMMARISES[taken], new_notes, observation)
        self._show(env.observation, env.features, observation, "info['features']")
        unlisted = bool(listed) and action not in listed
        if agent.tape:
            told = {
                "episode": self._episode,
                "arm": arm,
                "action": self._last,
                "answered": bool(action) and not unlisted,
            }
            agent.log("turn", turn=self._turn, **told, reward=round(gain - price, 9))
        ended = terminated or truncated
        info = ended, self._gained * ended, price, unlisted
        return gain - price, terminated, truncated, reads, writes, info

    def _begin(self, env: Environment, observation: Array) -> None:
        settings, agent = self._settings, self.agent
        self._episode += 1
        world, visit = divmod(self._episode, settings.visits or 1)
        # Each episode has its own seed, so that every learner meets the same ones. Some libraries take only 31 bits.
        env.reset(int(new_stream(self._seed, Purpose.EPISODE, world)[0]) >> 33)
        self._steps.begin(keep_notes=settings.keep_notes and (visit if settings.visits else world) > 0)
        instructions = "\n".join(filter(None, [quoted(settings.instructions), env.instructions]))
        agent.task = agent.prompts("text_task", context=settings.context, instructions=instructions).strip()
        agent.forget(settings.context)
        self._gained, self._last = 0.0, None
        self._cut_off_at = settings.episode_turns and self._turn + settings.episode_turns
        self._observer.begin(observation, self._steps.notes)
        self._show(env.observation, env.features, observation, "info['features']")


def _mock_action(prompt: ParsedPrompt, rng: Random) -> str | None:
    """The mock knows no environment, so it acts at random."""
    return None if prompt.section("leaving") else rng.choice(prompt.section("actions").splitlines() or ["look"])
