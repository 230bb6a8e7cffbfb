"""The picker's steps in a turn: whether to search, which candidates to show, and what the reply and the reward teach.

Until replies give a signal, it shows what the planner's arm asks for. Then it shows the notes that pass a threshold.
On a *check turn* it shows `each-turn`'s notes as well, and two decoys, which measures what it is missing.
"""

import math

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, DEPTHS, FORCED, MAX_READS, Write
from bearsword.bandits.candidates import Use
from bearsword.bandits.default.picker import signal, threshold, use_model, worth
from bearsword.bandits.default.picker.signal import DECOYS
from bearsword.bandits.default.picker.use_model import BIAS, LENGTH, TOP, WIDTH
from bearsword.bandits.informed import Safeguard
from bearsword.support.chance import uniform
from bearsword.support.kernels import Array, Record, inline, kernel, whole

_WRITES = ARM_SHAPE[1]

LEARNED = {**use_model.LEARNED, **threshold.LEARNED, **signal.LEARNED, **worth.LEARNED}
FIELDS = {"has_replies": np.bool_, "recall": np.float64, "holds_recall": np.bool_, "token_cost": np.float64, **LEARNED}
SCRATCH = {"steps": (np.float64, (2,)), **dict.fromkeys(("note", "gains", "slopes"), (np.float64, (WIDTH,)))}
DECISION_FIELDS = {
    "check": np.float32,  # The probability that it shows all of `each-turn`'s notes, negated if it was not drawn to.
    "decoy_draw": np.float32,  # From 0 to 1 on a check turn, and otherwise 0.
    "position": np.uint16,
    "wanted_reads": np.uint8,
    "by_threshold": np.bool_,
    "at_prices": np.bool_,
    **worth.DECISION_FIELDS,
}


@kernel
def decide(learner: Record, decision: Record, arm: int, safeguard: int) -> int:
    """The arm to play in place of the planner's."""
    reads, write, probabilities = FORCED[arm, 0], FORCED[arm, 1], decision.read_probabilities
    is_shadow, rate, draw = safeguard == Safeguard.SHADOW, 0.0, 1.0
    decision.position = min(learner.episode.turn - 1, 1000)
    decision.expected_use[worth.USUAL], decision.nudge = -1.0, 0.0  # Until `pick` is called.
    # A shadow can show no decoy, so it is judged by the other tests alone.
    decision.by_threshold = learner.saves > 0.0 or (is_shadow and signal.passes_without_decoys(learner))
    decision.at_prices = safeguard < Safeguard.RECALL and learner.token_cost > 0.0 and not learner.holds_recall
    if learner.replies:
        if decision.by_threshold or (signal.is_unsettled(learner) and not learner.frozen):
            is_priced = decision.by_threshold and decision.at_prices and learner.worth_count > 0.0
            reads = 0 if is_priced and not worth.repays_search(learner, decision, learner.costs[_WRITES]) else MAX_READS
            for count in range(MAX_READS + 1):
                probabilities[count] = count == reads
            if is_priced and not learner.frozen and worth.repays_nudges(learner):
                decision.nudge = math.copysign(learner.hyper.nudge, uniform(learner.stream) - 0.5)
        if not learner.frozen and not is_shadow:
            rate = 1.0 if signal.wants_decoys(learner) else learner.hyper.check_rates[int(decision.nudge != 0.0)]
            draw = uniform(learner.stream)
            for count in range(MAX_READS + 1):
                probabilities[count] = (1.0 - rate) * probabilities[count] + rate * (count == MAX_READS)
        if safeguard and learner.replies >= learner.hyper.replies_to_batch:
            write = Write.NONE.value
    is_each_turn = is_shadow or (reads == MAX_READS and not decision.by_threshold)
    decision.wanted_reads, decision.check = reads, 1.0 if is_each_turn else rate if draw < rate else -rate
    decision.decoy_draw = max(draw / rate, 1e-6) if draw < rate else 0.0
    return int(_WRITES * (MAX_READS if draw < rate else reads) + write)


@kernel
def pick(learner: Record, decision: Record, candidates: Array) -> None:
    of_turn, note, least = use_model.turn_logit(learner, decision), learner.scratch.note, threshold.for_recall(learner)
    if decision.at_prices:
        least = worth.at_prices(learner, least)
    third, is_check, rank_prior = len(candidates) // 3, decision.decoy_draw > 0.0, signal.rank_prior(learner)
    expected = decision.expected_use
    expected[worth.USUAL] = expected[worth.NUDGED] = 0.0
    for place in range(WIDTH):
        decision.use_slopes[place] = 0.0
    for decoy in range(DECOYS if is_check and third >= DECOYS else 0):
        candidates[len(candidates) - 1 - int((decision.decoy_draw + decoy / DECOYS) * third) % third].decoy = True
    for rank in range(len(candidates)):
        one = candidates[rank]
        use_model.describe(learner, decision, one, rank, note)
        chance = use_model.logistic(use_model.logit_of(learner, note, of_turn))
        margin = threshold.density_of(threshold.value_of(chance, note, rank_prior), one) - least
        is_added = one.decoy or (is_check and rank < TOP)
        one.picked = is_usual = rank < DEPTHS[whole(decision.wanted_reads)]
        if decision.by_threshold and decision.wanted_reads:
            one.picked, is_usual = margin >= -decision.nudge, margin >= 0.0
            if abs(margin) < abs(decision.nudge) and not is_added:
                expected[worth.NUDGED] += math.copysign(chance / 2.0, decision.nudge)
        one.shown = one.picked or is_added
        if is_usual or is_added:
            expected[worth.USUAL] += chance
            for place in range(WIDTH):
                decision.use_slopes[place] += chance * (1.0 - chance) * note[place]


@kernel
def observe(learner: Record, decision: Record, candidates: Array) -> None:
    """Learn from a reply. The tests and the threshold come first, so that they see the model as it was before it."""
    if not decision.hashed_count:
        return
    is_priced = decision.at_prices and learner.worth_count > 0.0 and learner.top_use > 0.0
    of_turn, note, weights = use_model.turn_logit(learner, decision), learner.scratch.note, learner.use_weights
    mean, deviation = worth.posterior(learner, threshold.for_recall(learner)) if is_priced else (0.0, 0.0)
    surplus, rank_prior = 0.0, signal.rank_prior(learner)
    threshold.fade(learner)
    for rank in range(len(candidates)):
        one = candidates[rank]
        use_model.describe(learner, decision, one, rank, note)
        logit = use_model.logit_of(learner, note, of_turn)
        chance = use_model.logistic(logit)
        threshold.add(learner, threshold.value_of(chance, note, rank_prior), one, rank)
        surplus += max(chance * (max(mean, 0.0) + deviation) - one.tokens * learner.token_cost / 1000.0, 0.0)
        if rank < TOP:
            use = one.use if decision.check > 0.0 else Use.UNKNOWN.value
            signal.add_top_note(learner, logit - weights[BIAS] - weights[LENGTH] * note[LENGTH], use)
    if is_priced and decision.by_threshold:
        worth.add_search(learner, decision, surplus)
    _compare_with_decoys(learner, candidates)
    gradient = curvature = 0.0
    for rank in range(len(candidates)):
        if candidates[rank].use != Use.UNKNOWN:
            use_model.describe(learner, decision, candidates[rank], rank, note)
            chance = use_model.logistic(use_model.logit_of(learner, note, of_turn))
            surprise, variance = (candidates[rank].use == Use.USED) - chance, chance * (1.0 - chance)
            use_model.correct(learner, note, surprise / variance, variance)
            gradient, curvature = gradient + surprise, curvature + variance
    use_model.correct_turn(learner, decision, gradient, curvature)
    for rank in range(min(len(candidates), TOP)):
        use_model.add_score(learner, candidates[rank].score)
    signal.end_reply(learner)


@inline
def _compare_with_decoys(learner: Record, candidates: Array) -> None:
    best = best_used = decoys = decoys_used = 0
    for rank in range(len(candidates)):
        one = candidates[rank]
        if one.use != Use.UNKNOWN and one.decoy:
            decoys, decoys_used = decoys + 1, decoys_used + (one.use == Use.USED)
        elif one.use != Use.UNKNOWN and rank < len(candidates) // 3:
            best, best_used = best + 1, best_used + (one.use == Use.USED)
    if best and decoys:
        signal.add_decoys(learner, best_used / best, decoys_used / decoys)


@inline
def learn(learner: Record, decision: Record, reward: float) -> None:
    if decision.expected_use[worth.USUAL] >= 0.0 and decision.wanted_reads and learner.replies:
        worth.add_reward(learner, decision, reward)
