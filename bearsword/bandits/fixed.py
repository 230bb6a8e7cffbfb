"""Always the same arm."""

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import Kind, LearnerSettings, learner_record
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, Record, inline


class FixedSettings(LearnerSettings):
    arm: int = Field(0, ge=0)

    def apply(self, state: Array) -> None:
        if self.arm >= state["arms"][0]:
            raise UserError(f"arm is {self.arm}, and the arms are 0 to {state['arms'][0] - 1}.")
        super().apply(state)


@inline
def select(learner: Record, context: Array) -> int:
    learner.probability = 1.0
    return int(learner.arm)


KIND = Kind.simple(learner_record(arm=np.int64), select, settings=FixedSettings)
