"""`discovery`: optimism over rules that watch the observation, judged by a quieter signal than the reward.

- Its arms are rules such as "read twice when the last read has left the context; summarise just before that".
- It keeps to one rule for a whole episode, since a write pays only at a later read.
- Luck swamps the reward, but how often a turn finds a new cell is steadier. A rule's value is
  worth x discovery - cost x operations, with both prices learned from the rewards, plus whatever of its rewards that
  leaves unexplained. Where discovery has nothing to do with the reward, that last part takes over.
- It tries the rule with the highest upper bound, and gives up a trial that has long found nothing.
- It starts afresh when the context's size changes.

Without the twelve arms, or on a task that lacks `been_here` or `episode_time`, it is plain Thompson sampling.
"""

import math

import numpy as np

from bearsword.bandits import kalman, thompson
from bearsword.bandits.arms import ARM_COUNT, FORCED
from bearsword.bandits.discovery.prices import FIRST_COST, FIRST_WORTH, PRICES, add_turn, estimate
from bearsword.bandits.discovery.rules import FIRST_COVARIANCE, FIRST_MEAN, RULE_COUNT, RULES
from bearsword.bandits.features import feature
from bearsword.bandits.kind import MAX_COUNT, MEANS, Kind, OutcomeView, TurnView, add_to_means, highest, learner_record
from bearsword.bandits.schedules import scheduled_arm
from bearsword.support.kernels import Array, Record, inline, kernel, record

_SHORTEST_TRIAL, _LONGEST_TRIAL = 30, 400
_STUCK_TURNS = 80  # A trial is given up after this many turns with no new cell,
_STUCK_PENALTY = 70  # and is counted as if it had found none for this many more.
_DISCOVERY_NOISE, _OPERATIONS_NOISE, _REWARD_NOISE = 1.3, 0.1, 4.0  # Variances of a mean, times its turns.
_LEAST_UNEXPLAINED = 0.03**2
_WORTH_AT_MARGIN = 1.2  # A further new cell is worth more than the average one: some lie in episodes never won.
_OPTIMISM, _OPTIMISM_FADES = 3.2, 2_000
_WARM_PATIENCE = 6_000  # A warm start explores only as its run proves long enough to repay that.
_FIRST_BELIEF_WEIGHT = 2.0  # In scenarios, against those that it was trained on.

_VECTOR = (np.float64, (2 * RULE_COUNT,))
_MATRIX = (np.float64, (2 * RULE_COUNT, 2 * RULE_COUNT))
_PAIR = (np.float64, (2,))
_PER_RULE = (np.float64, (RULE_COUNT,))
_TRIAL = record(rule=np.int64, turns=np.int64, found=np.float64, operations=np.float64, stuck=np.int64, fair=np.bool_)
_TOTALS = record(turns=_PER_RULE, found=_PER_RULE, operations=_PER_RULE, reward=_PER_RULE)

_LEARNED = {
    "belief": _VECTOR,
    "covariance": _MATRIX,
    "price_estimates": _PAIR,
    "trials": np.float64,
    # Sums over the scenarios that it was trained on before this one.
    "scenarios": np.float64,
    "belief_sum": _VECTOR,
    "moment_sum": _MATRIX,
    "price_sum": _PAIR,
    **MEANS,
}
_STATE = learner_record(
    record(arm=np.uint8, rule=np.uint8),
    spread=np.float64,
    turn=np.int64,
    context_size=np.float32,
    leader=np.int64,
    unseen=np.bool_,  # Whether the last turn's reward still waits for its observation.
    last_operations=np.float64,
    last_reward=np.float64,
    trial=_TRIAL,
    totals=_TOTALS,
    prices=PRICES,
    prior_prices=_PAIR,
    prior_mean=_VECTOR,
    prior_covariance=_MATRIX,
    gain=_VECTOR,
    rule_values=_PER_RULE,
    **_LEARNED,
)


class DiscoverySettings(thompson.ThompsonSettings):
    def apply(self, state: Array) -> None:
        super().apply(state)
        _start_from(state, FIRST_MEAN, FIRST_COVARIANCE, np.array([FIRST_COST, FIRST_WORTH]))


def _start_from(state: Array, belief: Array, covariance: Array, prices: Array) -> None:
    state["belief"] = state["prior_mean"] = belief
    state["covariance"] = state["prior_covariance"] = covariance
    state["price_estimates"] = state["prior_prices"] = prices


def carry_over(state: Array) -> None:
    """Expect a new scenario to be like those before it, and to differ from them as they did from each other."""
    saved = state[0]
    if saved["trials"]:
        saved["scenarios"] += 1
        saved["belief_sum"] += saved["belief"]
        saved["moment_sum"] += np.outer(saved["belief"], saved["belief"]) + saved["covariance"]
        saved["price_sum"] += saved["price_estimates"]
        saved["trials"] = 0
    if count := saved["scenarios"]:
        mean = saved["belief_sum"] / count
        scatter = saved["moment_sum"] - count * np.outer(mean, mean) + _FIRST_BELIEF_WEIGHT * FIRST_COVARIANCE
        _start_from(state, mean, scatter / (count + _FIRST_BELIEF_WEIGHT), saved["price_sum"] / count)


@inline
def _can_watch(learner: Record, context: Array) -> bool:
    at = learner.places
    least = min(at.been_here, at.episode_time, at.context_size, at.read_held, at.unsaved, at.notes, at.since_read)
    return bool(least >= 0 and len(context) > 0 and learner.arms == ARM_COUNT)


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    trial, context = learner.trial, turn.context
    if not _can_watch(learner, context):
        return thompson.select(learner, context)
    if learner.turn and not learner.frozen:
        _advance_trial(learner, context)
    if learner.unseen:
        _add_result(learner, trial.rule, learner.last_operations, learner.last_reward, context)
        learner.unseen = False
    new_episode = feature(context, learner.places.episode_time) == 0.0
    if learner.turn == 0 or feature(context, learner.places.context_size) != learner.context_size:
        _start_afresh(learner, feature(context, learner.places.context_size))
    elif trial.turns >= _LONGEST_TRIAL or (new_episode and (trial.turns >= _SHORTEST_TRIAL or not trial.fair)):
        _end_trial(learner, 0)
    elif trial.stuck >= _STUCK_TURNS and trial.rule != learner.leader:
        _end_trial(learner, _STUCK_PENALTY)
    learner.turn += 1
    arm = scheduled_arm(RULES[trial.rule], learner.turn - 1, learner.stream, context, learner.places)
    learner.last_operations, decision.rule = _operations(arm), trial.rule
    return arm


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    """What came of a turn shows in the next context. It says nothing of a rule since the last fresh start."""
    arm, context, reward = decision.arm, outcome.context, outcome.reward
    if not _can_watch(learner, context):
        add_to_means(learner, arm, reward)
    elif not outcome.off_policy and feature(context, learner.places.context_size) == learner.context_size:
        if len(outcome.next_context):
            _add_result(learner, decision.rule, _operations(arm), reward, outcome.next_context)
        else:
            learner.unseen, learner.last_reward, learner.last_operations = True, reward, _operations(arm)


@inline
def _operations(arm: int) -> float:
    return float(FORCED[arm, 0] + (FORCED[arm, 1] > 0))


@inline
def _advance_trial(learner: Record, context: Array) -> None:
    trial, operations = learner.trial, learner.last_operations
    found = 1.0 - feature(context, learner.places.been_here)
    trial.turns += 1
    trial.found += found
    trial.operations += operations
    trial.stuck = 0 if found else trial.stuck + 1


@inline
def _add_result(learner: Record, rule: int, operations: float, reward: float, following: Array) -> None:
    found, totals = 1.0 - feature(following, learner.places.been_here), learner.totals
    blocked, moved = feature(following, learner.places.blocked) > 0.0, feature(following, learner.places.moved) > 0.0
    add_turn(learner.prices, operations, reward, found, blocked, moved)
    totals.turns[rule] += 1.0
    totals.found[rule] += found
    totals.operations[rule] += operations
    totals.reward[rule] += reward


@kernel
def _start_afresh(learner: Record, context_size: float) -> None:
    learner.context_size, totals = context_size, learner.totals
    for row in range(2 * RULE_COUNT):
        learner.belief[row] = learner.prior_mean[row]
        for column in range(2 * RULE_COUNT):
            learner.covariance[row, column] = learner.prior_covariance[row, column]
    for rule in range(RULE_COUNT):
        totals.turns[rule] = totals.found[rule] = totals.operations[rule] = totals.reward[rule] = 0.0
    _begin_trial(learner, False)


@kernel
def _end_trial(learner: Record, penalty: int) -> None:
    trial = learner.trial
    if trial.fair:
        turns, mean, covariance, rule = trial.turns + penalty, learner.belief, learner.covariance, trial.rule
        noise, operations = _DISCOVERY_NOISE / min(turns, _LONGEST_TRIAL), trial.operations / trial.turns
        kalman.observe(mean, covariance, rule, trial.found / turns, noise, learner.gain)
        kalman.observe(mean, covariance, RULE_COUNT + rule, operations, _OPERATIONS_NOISE / turns, learner.gain)
        learner.trials += 1.0
    _begin_trial(learner, penalty > 0)


@kernel
def _begin_trial(learner: Record, rescue: bool) -> None:
    """In a rescue, the leader finishes an episode that another rule got stuck in, and is not judged on it."""
    cost, worth = estimate(learner.prices, learner.prior_prices)
    learner.price_estimates[0], learner.price_estimates[1] = cost, worth
    worth *= _WORTH_AT_MARGIN
    unexplained = _value_rules(learner, cost, worth)
    leader = learner.leader = highest(learner.rule_values, RULE_COUNT)
    optimism = 0.0 if rescue or learner.frozen else _OPTIMISM / math.sqrt(1.0 + learner.turn / _OPTIMISM_FADES)
    if learner.scenarios:
        optimism *= learner.turn / (learner.turn + _WARM_PATIENCE)
    for rule in range(RULE_COUNT):
        # Variance that a rule shares with the leader is no reason to try it.
        own, leaders, covariance = RULE_COUNT + rule, RULE_COUNT + leader, learner.covariance
        variance = worth**2 * (covariance[rule, rule] - covariance[rule, leader])
        variance += cost**2 * (covariance[own, own] - covariance[own, leaders])
        if unexplained > _LEAST_UNEXPLAINED:
            variance += 1.0 / (1.0 / (unexplained - _LEAST_UNEXPLAINED) + learner.totals.turns[rule] / _REWARD_NOISE)
        learner.rule_values[rule] += optimism * math.sqrt(max(variance, 0.0))
    trial = learner.trial
    trial.rule, trial.fair = highest(learner.rule_values, RULE_COUNT), not rescue
    trial.turns = trial.stuck = 0
    trial.found = trial.operations = 0.0


@kernel
def _value_rules(learner: Record, cost: float, worth: float) -> float:
    """Fill `rule_values`. Return the variance, from rule to rule, of the reward that the prices do not explain."""
    totals, residuals = learner.totals, learner.gain
    turns = usual = 0.0
    for rule in range(RULE_COUNT):
        residuals[rule] = totals.reward[rule] + cost * totals.operations[rule] - worth * totals.found[rule]
        turns, usual = turns + totals.turns[rule], usual + residuals[rule]
    excess = 0.0
    for rule in range(RULE_COUNT):
        if totals.turns[rule]:
            residuals[rule] -= usual * totals.turns[rule] / turns
            excess += residuals[rule] ** 2 / totals.turns[rule] - 2.0 * _REWARD_NOISE
    unexplained = max(excess / max(turns, 1.0), _LEAST_UNEXPLAINED)
    for rule in range(RULE_COUNT):
        modelled = worth * learner.belief[rule] - cost * learner.belief[RULE_COUNT + rule]
        learner.rule_values[rule] = modelled + residuals[rule] / (totals.turns[rule] + _REWARD_NOISE / unexplained)
    return unexplained


KIND = Kind(
    _STATE,
    decide,
    learn,
    settings=DiscoverySettings,
    learned=(*_LEARNED,),
    contextual=True,
    watches=True,
    carry_over=carry_over,
    limits=dict.fromkeys(("leader", "trial.rule", "decision.rule"), RULE_COUNT)
    | dict.fromkeys(("trial.turns", "trial.stuck"), MAX_COUNT),
    saved_as={
        "covariance": "doubt",
        "prior_mean": "first_belief",
        "prior_covariance": "first_doubt",
        "prior_prices": "price_guesses",
    },
)
