"""What rewards add: the worth of a use, and further evidence for the model of use. By least squares,

    reward ≈ a + b × (the expected use of the notes above the threshold) + worth × (what a nudge added to that)

The *nudge* raises or lowers a turn's threshold at random. Turns that need more memory differ in other ways too, so b
is no effect of showing notes, and the nudge's is.
"""

import math

import numpy as np

from bearsword.bandits.default.picker import use_model
from bearsword.bandits.default.picker.use_model import BIAS, WIDTH
from bearsword.support.kernels import Record, inline, kernel

USUAL, NUDGED = range(2)
USE, REWARD = range(2)
GAIN, SQUARES, SPREAD = range(3)
SEARCHES, SURPLUS, ODDS = range(3)
_LEAST_REWARDS, _OUTLIER = 30, 4.0
_SEARCH_WINDOW, _REWARDED_SHARE, _UNSEEN_NUDGES = 200, 0.2, 5.0

LEARNED = {
    "worth_count": np.float64,
    "worth_means": (np.float64, (2,)),
    "worth_covariance": (np.float64, (2, 2)),
    "nudge_sums": (np.float64, (3,)),  # Of nudge × residual, of nudge², and of the first's square.
    "search_sums": (np.float64, (3,)),
}
DECISION_FIELDS = {"nudge": np.float32, "expected_use": (np.float32, (2,)), "use_slopes": (np.float32, (WIDTH,))}


@kernel
def posterior(learner: Record, for_recall: float) -> tuple[float, float]:
    """The worth's mean and deviation. Its prior mean is that at which the threshold `for_recall` would be the best."""
    sums, prior = learner.nudge_sums, learner.token_cost / 1000.0 / math.exp(for_recall)
    variance = learner.worth_covariance[REWARD, REWARD]
    prior_variance = (
        max(learner.hyper.worth_deviations[0] * prior, learner.hyper.worth_deviations[1] * math.sqrt(variance)) ** 2
    )
    if learner.worth_count < _LEAST_REWARDS or sums[SQUARES] <= 0.0 or variance <= 0.0:
        return prior, math.sqrt(prior_variance)
    # The sandwich estimate, with a floor for its first turns.
    noise = (sums[SPREAD] + variance * _UNSEEN_NUDGES) / sums[SQUARES] ** 2
    gain = prior_variance / (prior_variance + noise)
    return prior + gain * (sums[GAIN] / sums[SQUARES] - prior), math.sqrt(gain * noise)


@kernel
def at_prices(learner: Record, for_recall: float) -> float:
    """The threshold at which a note just repays its tokens. It stays low enough for nudges to go on teaching."""
    mean, deviation = posterior(learner, for_recall)
    return math.log(learner.token_cost / 1000.0 / max(mean, deviation))


@inline
def repays_nudges(learner: Record) -> bool:
    """Each costs a little, and only a rewarded one teaches. So they wait until rewards are frequent, or many."""
    return bool(learner.worth_count >= _REWARDED_SHARE * min(learner.replies, learner.hyper.worth_window))


@kernel
def add_reward(learner: Record, decision: Record, reward: float) -> None:
    means, covariance, steps, sums = (
        learner.worth_means,
        learner.worth_covariance,
        learner.scratch.steps,
        learner.nudge_sums,
    )
    reach = _OUTLIER * math.sqrt(covariance[REWARD, REWARD]) + 1.0 if learner.worth_count else math.inf
    steps[USE], steps[REWARD] = (
        decision.expected_use[USUAL] - means[USE],
        min(max(reward - means[REWARD], -reach), reach),
    )
    if learner.worth_count >= _LEAST_REWARDS and covariance[USE, USE] > 1e-12:
        need, nudged = covariance[USE, REWARD] / covariance[USE, USE], decision.expected_use[NUDGED]
        residual, kept = steps[REWARD] - need * steps[USE], 1.0 - 1.0 / learner.hyper.worth_window
        # Rewards vary most where memory is needed most, so those turns weigh less.
        weight = 1.0 / (0.2 + 0.8 * decision.expected_use[USUAL] / max(means[USE], 1e-9))
        sums[GAIN] = kept * sums[GAIN] + weight * nudged * residual
        sums[SQUARES] = kept * sums[SQUARES] + weight * nudged**2
        sums[SPREAD] = kept * kept * sums[SPREAD] + (weight * nudged * residual) ** 2
        if need > 0.0:
            _correct_use(learner, decision, need, residual, covariance[REWARD, REWARD] / weight)
    learner.worth_count = min(learner.worth_count + 1.0, learner.hyper.worth_window)
    rate = 1.0 / learner.worth_count
    for row in range(2):
        means[row] += rate * steps[row]
        for column in range(2):
            covariance[row, column] = (1.0 - rate) * (covariance[row, column] + rate * steps[row] * steps[column])


@inline
def _correct_use(learner: Record, decision: Record, need: float, residual: float, noise: float) -> None:
    """Where rewards rise with use, one above its forecast says that the turn's notes mattered more than was thought."""
    slopes = learner.scratch.slopes
    for place in range(WIDTH):
        slopes[place] = need * decision.use_slopes[place]
    use_model.correct(learner, slopes, residual, 1.0 / noise)
    use_model.correct_turn(learner, decision, slopes[BIAS] * residual / noise, slopes[BIAS] ** 2 / noise)


@inline
def _odds_of(learner: Record, decision: Record) -> float:
    """The factor by which the turn itself multiplies the odds of each note's use."""
    position = learner.use_weights[use_model.POSITION] * math.log(1.0 + decision.position)
    return math.exp(min(max(use_model.turn_logit(learner, decision) + position, -30.0), 30.0))


@kernel
def add_search(learner: Record, decision: Record, surplus: float) -> None:
    """`surplus` is the most by which the turn's notes may have been worth more than their tokens."""
    sums, kept = learner.search_sums, 1.0 - 1.0 / _SEARCH_WINDOW
    sums[SEARCHES], sums[SURPLUS] = kept * sums[SEARCHES] + 1.0, kept * sums[SURPLUS] + surplus
    sums[ODDS] = kept * sums[ODDS] + _odds_of(learner, decision)


@kernel
def repays_search(learner: Record, decision: Record, price: float) -> bool:
    """The surplus is taken to go with the turn's odds, which flatters the unlikely turns that might be skipped."""
    sums = learner.search_sums
    return bool(sums[SEARCHES] < _LEAST_REWARDS or sums[SURPLUS] * _odds_of(learner, decision) >= price * sums[ODDS])
