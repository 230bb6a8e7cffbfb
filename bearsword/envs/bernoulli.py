"""Plain Bernoulli arms, to check a learner against the textbook. Each turn is an episode, won if the arm pays."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import MAX_ARMS, PER_ARM
from bearsword.chance import STREAM, Purpose, new_stream, uniform
from bearsword.checked import CheckedKeys
from bearsword.envs.base import checked_action
from bearsword.envs.drivers import RESET, Result
from bearsword.kernels import Array, entry, record

_PAYOUTS = record(stream=STREAM, means=PER_ARM)
NO_OUTCOME = -1


class Means(CheckedKeys):
    means: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(min_length=1, max_length=MAX_ARMS)

    def reward_range(self, hold: int = 1) -> tuple[float, float]:
        return 0.0, 1.0

    def payouts(self, seed: int) -> Array:
        payouts = np.zeros(1, _PAYOUTS)
        payouts["stream"], payouts["means"][0, : len(self.means)] = new_stream(seed, Purpose.PAYOUTS), self.means
        return payouts


@entry
def advance_payouts(payouts: Array, arm: int, features: Array) -> Result:
    paid = arm != RESET and uniform(payouts[0].stream) < payouts[0].means[arm]
    return 1.0 * paid, paid, not paid, NO_OUTCOME, (0, 0), (0, 0)


class BernoulliEnv:
    """As much of Memory-v0's interface as a run's loop uses. Observations are empty."""

    operations = (0, 0)

    def __init__(self, means: Means) -> None:
        self._means, self._nothing = means, np.zeros(0, np.float32)
        self._info = {"position": (0, 0), "outcome": NO_OUTCOME}

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._payouts = self._means.payouts(seed)
        return self._nothing, self._info

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        arm = checked_action(action, len(self._means.means))
        reward, paid, unpaid, *_ = advance_payouts(self._payouts, arm, self._nothing)
        return self._nothing, reward, paid, unpaid, self._info
