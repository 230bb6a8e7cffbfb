"""What rewards add: the worth of a use, and further evidence for the model of use. By least squares,

    reward ≈ a + b × (the expected use of all the candidates) - worth × (that of the ones left out)

The second term stands for how much the turn needs memory, which would otherwise pass for an effect of what was shown.
"""

import math

import numpy as np

from bearsword.bandits.default.picker import use_model
from bearsword.bandits.default.picker.use_model import BIAS, WIDTH
from bearsword.support.kernels import Record, inline, kernel

ALL, MISSED, REWARD = range(3)
SEARCHES, SURPLUS, ODDS = range(3)
_LEAST_REWARDS, _OUTLIER = 30, 4.0
_SEARCH_WINDOW = 200

LEARNED = {
    "worth_count": np.float64,
    "worth_means": (np.float64, (3,)),
    "worth_covariance": (np.float64, (3, 3)),
    "search_sums": (np.float64, (3,)),
}
DECISION_FIELDS = {"expected_use": (np.float32, (2,)), "use_slopes": (np.float32, (2, WIDTH))}


@kernel
def fitted(learner: Record) -> tuple[float, float, float, float]:
    """b, the worth, its standard error and the residual variance. The error is infinite until there is a fit."""
    covariance, count = learner.worth_covariance, learner.worth_count
    determinant = covariance[ALL, ALL] * covariance[MISSED, MISSED] - covariance[ALL, MISSED] ** 2
    if count < _LEAST_REWARDS or determinant <= 1e-12 or covariance[REWARD, REWARD] <= 0.0:
        return 0.0, 0.0, math.inf, math.inf
    with_all, with_missed = covariance[ALL, REWARD], covariance[MISSED, REWARD]
    need = (with_all * covariance[MISSED, MISSED] - with_missed * covariance[ALL, MISSED]) / determinant
    worth = (with_all * covariance[ALL, MISSED] - with_missed * covariance[ALL, ALL]) / determinant
    noise = max(covariance[REWARD, REWARD] - need * with_all + worth * with_missed, 0.1 * covariance[REWARD, REWARD])
    return need, worth, math.sqrt(noise * covariance[ALL, ALL] / determinant / count), noise


@kernel
def at_prices(learner: Record, for_recall: float) -> float:
    """The threshold at which a note just repays its tokens. It leaves `for_recall` only as far as rewards demand."""
    _, worth, error, _ = fitted(learner)
    price = learner.token_cost / 1000.0
    worth = min(max(price / math.exp(for_recall), worth - error), worth + error)
    return math.log(price / worth) if worth > price else 0.0


@kernel
def add_reward(learner: Record, decision: Record, reward: float) -> None:
    means, covariance, steps, slopes = (
        learner.worth_means,
        learner.worth_covariance,
        learner.scratch.steps,
        learner.scratch.slopes,
    )
    need, worth, _, noise = fitted(learner)
    reach = _OUTLIER * math.sqrt(covariance[REWARD, REWARD]) + 1.0 if learner.worth_count else math.inf
    steps[ALL], steps[MISSED] = decision.expected_use[ALL] - means[ALL], decision.expected_use[MISSED] - means[MISSED]
    steps[REWARD] = min(max(reward - means[REWARD], -reach), reach)
    if noise < math.inf:
        noise *= 0.2 + 0.8 * decision.expected_use[ALL] / means[ALL]  # Rewards vary most where memory is needed.
        for place in range(WIDTH):
            slopes[place] = need * decision.use_slopes[ALL, place] - worth * decision.use_slopes[MISSED, place]
        innovation, shared = steps[REWARD] - need * steps[ALL] + worth * steps[MISSED], slopes[BIAS]
        use_model.correct(learner, slopes, innovation, 1.0 / noise)
        use_model.correct_turn(learner, decision, shared * innovation / noise, shared * shared / noise)
    learner.worth_count = min(learner.worth_count + 1.0, learner.hyper.worth_window)
    rate = 1.0 / learner.worth_count
    for row in range(3):
        means[row] += rate * steps[row]
        for column in range(3):
            covariance[row, column] = (1.0 - rate) * (covariance[row, column] + rate * steps[row] * steps[column])


@inline
def _odds_of(learner: Record, decision: Record) -> float:
    """The factor by which the turn itself multiplies the odds of each note's use."""
    position = learner.use_weights[use_model.POSITION] * math.log(1.0 + decision.position)
    return math.exp(min(max(use_model.turn_logit(learner, decision) + position, -30.0), 30.0))


@kernel
def add_search(learner: Record, decision: Record, surplus: float) -> None:
    """`surplus` is by how much the turn's notes were worth more than their tokens."""
    sums, kept = learner.search_sums, 1.0 - 1.0 / _SEARCH_WINDOW
    sums[SEARCHES], sums[SURPLUS] = kept * sums[SEARCHES] + 1.0, kept * sums[SURPLUS] + surplus
    sums[ODDS] = kept * sums[ODDS] + _odds_of(learner, decision)


@kernel
def repays_search(learner: Record, decision: Record, price: float) -> bool:
    """The surplus is taken to go with the turn's odds, which flatters the unlikely turns that might be skipped."""
    sums = learner.search_sums
    return bool(sums[SEARCHES] < _LEAST_REWARDS or sums[SURPLUS] * _odds_of(learner, decision) >= price * sums[ODDS])
