"""Whether a step fires, and the learners behind `prob: learn`."""

from collections import deque
from random import Random
from statistics import fmean
from typing import Any

from bearsword.support.errors import UserError
from bearsword.workflows.language import LEARN, Step, StepLearner, StepState

RECENT_REWARDS = 50
DEFAULT_SETTINGS: dict[str, dict[str, Any]] = {"thompson": {"spread": 1.5}}
"""Steps learn side by side, so an early reward says little about any one of them. Wider draws try its rate again."""


class Chances:
    def __init__(self, learner: StepLearner, seed: int) -> None:
        self._learner = learner
        self._rng = Random(f"workflow {seed}")
        self._learned: dict[StepState, _LearnedRate] = {}
        self.recent_rewards: deque[float] = deque(maxlen=RECENT_REWARDS)

    def check(self) -> None:
        """Raise now for a kind or setting that the learner refuses."""
        _LearnedRate(self._learner, seed=0).current()

    def fires(self, step: Step) -> bool:
        probability = self._rate_of(step).current() if step.prob == LEARN else step.prob
        return bool(probability >= 1 or self._rng.random() < probability)

    def reward(self, reward: float) -> None:
        """Credit the rate of each learning step that was reached since the last reward."""
        self.recent_rewards.append(reward)
        for rate in self._learned.values():
            rate.reward(reward)

    def probability(self, step: Step) -> float:
        """The step's own probability, or what its learner has come to."""
        if step.prob != LEARN:
            return float(step.prob)
        played = self._learned[step.state].played if step.state in self._learned else []
        return round(fmean(played[len(played) * 4 // 5 :] or self._learner.rates), 3)

    def _rate_of(self, step: Step) -> "_LearnedRate":
        if step.state not in self._learned:
            self._learned[step.state] = _LearnedRate(self._learner, self._rng.getrandbits(32))
        return self._learned[step.state]


class _LearnedRate:
    """A bandit whose arms are one step's probabilities."""

    def __init__(self, learner: StepLearner, seed: int) -> None:
        # Imported late: the learners load Numba, which a workflow with fixed probabilities does without.
        from bearsword import bandits

        settings = DEFAULT_SETTINGS.get(learner.kind, {}) | (learner.model_extra or {})
        if taken := sorted({"arms", "seed", "features"} & settings.keys()):
            raise UserError(f"a workflow's learner has no setting {taken[0]!r}.")
        self._bandit = bandits.make(learner.kind, len(learner.rates), seed, features=(), **settings)
        self._arm: int | None = None
        # Learners try their arms in order. In one order, each step would be credited with the others' effects.
        self._rates = Random(seed).sample(learner.rates, len(learner.rates))
        self.played: list[float] = []

    def current(self) -> float:
        """A choice stands until its reward comes, however often it is asked for."""
        if self._arm is None:
            self._arm = self._bandit.select(None)
        return self._rates[self._arm]

    def reward(self, reward: float) -> None:
        arm, self._arm = self._arm, None
        if arm is not None:
            self._bandit.update(arm, reward)
            self.played.append(self._rates[arm])
