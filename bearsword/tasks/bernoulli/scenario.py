"""Plain Bernoulli arms, to check a learner against the textbook. Each turn is an episode, won if the arm pays."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bearsword.bandits.features import Features
from bearsword.bandits.kind import MAX_ARMS, PER_ARM
from bearsword.scheduling.play import NO_INFO, RESET, CompiledPlay, Result
from bearsword.support.chance import STREAM, Purpose, restart, uniform
from bearsword.support.kernels import Array, inline, record
from bearsword.tasks.protocol import Column, Description, Keys, Scenario

_PAYOUTS = record(seed=np.int64, episodes=np.int64, stream=STREAM, means=PER_ARM)


class Means(Scenario):
    task_name, marked_by, compiled, has_goals = "bernoulli", "means", True, True
    shown = Column("regret", "Regret")

    means: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(min_length=1, max_length=MAX_ARMS)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.means),)

    @property
    def features(self) -> Features:
        return ()

    def play(self, agent: Any = None, turns: int | None = None) -> "Payouts":
        return Payouts(self.means)

    def reward_range(self, hold: int = 1) -> tuple[float, float]:
        return 0.0, 1.0

    def arm_means(self) -> tuple[float, ...]:
        return self.means

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        chances = ", ".join(f"{mean:g}" for mean in keys["means"])
        return Description(f"Plain arms, whose chances are {chances}.", "An arm pays 1 or 0.")


@inline
def _advance(state: Array, arm: int, observation: Array) -> Result:
    payouts = state[0]
    if arm == RESET and payouts.episodes == 0:
        restart(payouts.stream, payouts.seed, Purpose.PAYOUTS.value, 0)
        payouts.episodes = 1
    paid = arm != RESET and uniform(payouts.stream) < payouts.means[arm]
    return 1.0 * paid, paid, not paid, 0, 0, NO_INFO


class Payouts(CompiledPlay):
    width, kernel = 0, _advance

    def __init__(self, means: tuple[float, ...]) -> None:
        self.state = np.zeros(1, _PAYOUTS)
        self.state["means"][0, : len(means)] = means

    @property
    def seeding(self) -> Any:
        return self.state
