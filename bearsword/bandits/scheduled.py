"""`rates`, `periods`, `rule` and those that people deploy: one schedule, followed for the whole run."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from bearsword.bandits.arms import MAX_READS, require_memory_arms
from bearsword.bandits.features import COUNT_CAP
from bearsword.bandits.kind import Kind, LearnerSettings, learner_record
from bearsword.bandits.schedules import (
    SCHEDULE,
    Schedule,
    Trigger,
    WriteName,
    by_periods,
    by_rates,
    by_rule,
    scheduled_arm,
)
from bearsword.support.kernels import Array, Record, inline

Period = Annotated[int, Field(ge=0, le=10**9)]


class Scheduled(LearnerSettings):
    @abstractmethod
    def schedule(self) -> Schedule: ...

    def needs(self) -> tuple[str, ...]:
        return self.schedule().needs()

    def apply(self, state: Array) -> None:
        require_memory_arms(state["arms"][0])
        state["schedule"][0] = self.schedule()


class EachTurnSettings(Scheduled):
    def schedule(self) -> Schedule:
        return by_periods(1, 1, MAX_READS, "append")


class FlushSettings(Scheduled):
    def schedule(self) -> Schedule:
        return by_periods(1, 1, MAX_READS)._replace(write_trigger=Trigger.UNSAVED)


class ScheduleSettings(Scheduled):
    read_count: int = Field(1, ge=0, le=MAX_READS)
    """How many reads are made when reading."""
    write_kind: WriteName = "summary"


class QuestionMarkSettings(ScheduleSettings):
    read_count: int = Field(MAX_READS, ge=0, le=MAX_READS)
    write: Literal["before-forgetting"] | Period = "before-forgetting"

    def schedule(self) -> Schedule:
        return by_rule(self.read_count, self.write, self.write_kind)._replace(read_trigger=Trigger.QUESTION_MARK)


class RatesSettings(ScheduleSettings):
    read: float = Field(0.5, ge=0, le=1)
    write: float = Field(0.5, ge=0, le=1)

    def schedule(self) -> Schedule:
        return by_rates(self.read, self.write, self.read_count, self.write_kind)


class PeriodsSettings(ScheduleSettings):
    read: Period = 4
    write: Period = 4

    def schedule(self) -> Schedule:
        return by_periods(self.read, self.write, self.read_count, self.write_kind)


class RuleSettings(ScheduleSettings):
    write: Literal["before-forgetting"] | Period = "before-forgetting"
    revisit: int = Field(0, ge=0, le=COUNT_CAP)
    """Above 0: read only on cells that the player has been on before, this many turns apart."""

    def schedule(self) -> Schedule:
        return by_rule(self.read_count, self.write, self.write_kind, self.revisit)


@inline
def select(learner: Record, context: Array) -> int:
    learner.turn += 1
    return scheduled_arm(learner.schedule, learner.turn - 1, learner.stream, context, learner.places)


RATES = Kind.simple(learner_record(turn=np.int64, schedule=SCHEDULE), select, settings=RatesSettings)
PERIODS = replace(RATES, settings=PeriodsSettings)
RULE = replace(RATES, settings=RuleSettings, contextual=True, watches=True)
EACH_TURN = replace(RATES, settings=EachTurnSettings)
FLUSH = replace(RULE, settings=FlushSettings)
QUESTION_MARK = replace(RULE, settings=QuestionMarkSettings)
