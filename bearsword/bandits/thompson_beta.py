"""Thompson sampling with Beta(1, 1) priors. A reward r counts as a success with chance r (Agrawal and Goyal, 2012)."""

from bearsword.bandits.kind import PER_ARM, SCALE, Kind, ScaledSettings, in_range, learner_record, to_unit
from bearsword.support.chance import gamma, uniform
from bearsword.support.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    best, top = 0, -1.0
    for arm in range(learner.arms):
        wins, losses = 1.0 + learner.wins[arm], 1.0 + learner.losses[arm]
        if not learner.frozen:
            wins, losses = gamma(learner.stream, wins), gamma(learner.stream, losses)
        if wins / (wins + losses) > top:
            best, top = arm, wins / (wins + losses)
    return best


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    success = uniform(learner.stream) < to_unit(learner, in_range(learner, reward))
    learner.wins[arm] += success
    learner.losses[arm] += not success


KIND = Kind.simple(
    learner_record(wins=PER_ARM, losses=PER_ARM, **SCALE),
    select,
    update,
    settings=ScaledSettings,
    learned=("wins", "losses"),
)
