"""The part of `default` that learns from rewards: which plan to follow, and so which arm to play.

- It keeps to one plan for a whole episode, since a write pays only at a later read (`plans`), and tries the plan with
  the highest upper bound (`plan_ucb`).
- Where reads stay in the context, the plans' prior comes from generated tasks (`experience`).
- Where they last one turn, it learns which turns need one (`reward_model`) and which messages are worth saving
  (`credit`). Those take the turn's decisions, and give the prior (`gate`). It starts by reading and saving everything.
- It tries plans afresh when the prices or the context's size change, or when rewards drift (`cusum`).

Without the twelve arms and the memory's features, or under `hold` or an `arm_set`, it is plain Thompson sampling.
"""

import math

import numpy as np

from bearsword.bandits import thompson
from bearsword.bandits.arms import ARM_COUNT, FORCED, Write
from bearsword.bandits.default import credit, cusum, experience, gate, hashing, plan_ucb, reward_model
from bearsword.bandits.default.plans import ALLOWED, MOST_PLANS, PASSING_READS, PLAN_COUNTS, PLANS, WriteMode, writing
from bearsword.bandits.features import MEMORY_FEATURES, Features, feature
from bearsword.bandits.informed import Host, Safeguard
from bearsword.bandits.kind import MAX_COUNT, MEANS, OutcomeView, TurnView, add_to_means
from bearsword.bandits.schedules import scheduled_arm
from bearsword.support.chance import uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole

_SAFE_PLANS = tuple(PASSING_READS.index(writing(WriteMode.MESSAGES, gated=gated)) for gated in (False, True))
_STOCK_PRICE = 0.02
_WRITES = len(Write)

# A Scheduler's file holds these two as bytes, so a change to their layout needs a migration.
EPISODE = record(plan=np.int64, turn=np.int64, turns_left=np.int64, situation=np.float64)
DECISION_FIELDS = {
    "plan": np.uint8,
    "arm": np.uint8,
    "grade": np.uint8,
    "by_thompson": np.bool_,
    "read_probabilities": (np.float32, (gate.DEPTHS,)),
    **hashing.DECISION_FIELDS,
}

LEARNED = {
    "situation": np.float64,  # A fingerprint of the prices and the context's size under which the plans were tried.
    "exchange_share": np.float64,  # Of the context.
    "rewarded": np.float64,
    "successes": np.float64,
    **plan_ucb.FIELDS,
    **gate.FIELDS,
    **MEANS,
    **reward_model.FIELDS,
    **credit.FIELDS,
}
FIELDS = {
    "episode": EPISODE,
    "spread": np.float64,
    **dict.fromkeys(("has_memory", "steps_stay", "knows_prices", "has_prior"), np.bool_),
    "host_fingerprint": np.float64,
    "prior_mean": plan_ucb.PER_PLAN,
    "prior_covariance": plan_ucb.PER_PAIR,
    **hashing.FIELDS,
    **cusum.FIELDS,
    **LEARNED,
}
SCRATCH = {
    "covariance": plan_ucb.PER_PAIR,
    **dict.fromkeys(("covariance_row", "upper_bounds", "net_rewards", "mode_deviations"), plan_ucb.PER_PLAN),
}


def configure(state: Array, features: Features, host: Host) -> bool:
    if state["arms"][0] != ARM_COUNT or not set(MEMORY_FEATURES) <= set(features):
        return False
    steps_stay = "text_length" not in features if host.steps_stay is None else host.steps_stay
    costs = np.array(host.costs) if host.costs else _STOCK_PRICE * (FORCED[:, 0] + (FORCED[:, 1] > 0))
    state["has_memory"], state["steps_stay"], state["knows_prices"] = True, steps_stay, host.costs is not None
    state["costs"][0, :ARM_COUNT] = costs
    state["host_fingerprint"] = math.fsum(costs * np.sqrt(np.arange(ARM_COUNT))) + math.pi * steps_stay
    state["salts"][0, : len(features)], state["buckets"][0, : len(features)] = hashing.salts_and_buckets(features)
    return True


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    episode, context = learner.episode, turn.context
    decision.by_thompson = not (learner.has_memory and len(context) > 0)
    if decision.by_thompson:
        return thompson.select(learner, context)
    situation = learner.host_fingerprint + math.e * feature(context, learner.places.context_size)
    if episode.turns_left <= 0 or episode.situation != situation or not ALLOWED[turn.safeguard, episode.plan]:
        _begin_trial(learner, context, situation, turn.safeguard)
    plan = PLANS[whole(learner.steps_stay), episode.plan]
    arm = scheduled_arm(plan.schedule, episode.turn, learner.stream, context, learner.places)
    for reads in range(gate.DEPTHS):
        decision.read_probabilities[reads] = reads == FORCED[arm, 0]
    decision.plan, decision.hashed_count = episode.plan, 0
    if not learner.steps_stay:
        arm = _gated_arm(learner, turn, decision, arm)
    episode.turn += 1
    episode.turns_left -= 1
    return arm


@kernel
def _begin_trial(learner: Record, context: Array, situation: float, safeguard: int) -> None:
    episode, hyper, at, stay = learner.episode, learner.hyper, learner.places, whole(learner.steps_stay)
    if learner.situation != situation:
        learner.situation, learner.has_prior, learner.exchange_share = situation, False, 1.0
        cusum.restart(learner)
    if stay and not learner.has_prior:
        price = learner.costs[_WRITES] if learner.knows_prices else math.nan
        has_notes = episode.turn == 0 and feature(context, at.notes) > 0.0
        experience.set_prior(learner, feature(context, at.context_size), has_notes, price)
        learner.has_prior = True
    # Only the safe start comes back here so early. A plan tried on the rest of its episode would be misjudged.
    began_safely = 0 < episode.turn < hyper.longest_trials[stay] and episode.situation == situation
    episode.situation, episode.turns_left = situation, whole(hyper.longest_trials[stay])
    if not stay and (learner.rewarded < hyper.safe_rewards or began_safely):
        episode.plan, episode.turns_left = _SAFE_PLANS[whole(learner.successes >= hyper.safe_successes)], 1
        return
    if not stay:
        _note_context(learner, context)
        gate.set_prior(learner)
    episode.plan = plan_ucb.next_plan(learner, PLAN_COUNTS[stay], ALLOWED[safeguard])


@inline
def _note_context(learner: Record, context: Array) -> None:
    """The feature for the context's size has a cap. The smallest share of it that is ever unsaved has none."""
    unsaved = feature(context, learner.places.unsaved)
    if unsaved > 0.0:
        learner.exchange_share = min(learner.exchange_share, unsaved)


@kernel
def _gated_arm(learner: Record, turn: TurnView, decision: Record, scheduled: int) -> int:
    plan, reads, write = PLANS[0, decision.plan], FORCED[scheduled, 0], FORCED[scheduled, 1]
    hashing.hash_turn(learner, turn, decision)
    prediction, decision.grade = reward_model.predict(learner, decision), credit.grade_of(learner, decision)
    if not learner.frozen:
        _note_context(learner, turn.context)
        gate.update_expected_gains(learner, prediction)
        learner.grade_credit[decision.grade, credit.TURNS] += 1.0
    if plan.gated:
        keeps_recall = turn.safeguard == Safeguard.RECALL
        reads = gate.draw_depth(learner, prediction, plan.write_mode, decision.read_probabilities, keeps_recall)
    if turn.safeguard and learner.rewarded >= learner.hyper.safe_rewards:
        write = Write.NONE.value  # The host saves the message, as late and so as cheaply as it can.
    picks = plan.write_mode == WriteMode.PICKED
    if picks and uniform(learner.stream) >= gate.append_probability(learner, decision.grade):
        write = Write.NONE.value
    return int(_WRITES * reads + write)


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    if not learner.has_memory or decision.by_thompson or (outcome.off_policy and len(outcome.context) == 0):
        add_to_means(learner, decision.arm, outcome.reward)
    elif not outcome.off_policy:  # No plan led to such a reward.
        if decision.hashed_count:
            _learn_turn(learner, decision, outcome)
        _reward_plan(learner, decision.plan, outcome.gross - outcome.cost, 1.0)


@kernel
def _learn_turn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    reads, reward = FORCED[decision.arm, 0], outcome.gross
    gain = reward_model.update(learner, decision, PLANS[0, decision.plan].write_mode, reads, reward)
    if not outcome.imputed:  # Only real rewards end the safe start.
        learner.rewarded += 1.0
        learner.successes += reward > learner.gross[0] or reward_model.normalised(learner, reward) > 0.5
    gate.add_to_mean(learner, learner.gross, reward, 1.0)
    if reads:
        gate.add_to_mean(learner, learner.surcharges[reads], outcome.cost - learner.costs[decision.arm], 1.0)
    if credit.appended(decision):
        credit.add(learner, decision, credit.APPENDS, 1.0)
    if reads and gain > 0.0:
        credit.share_gain(learner, gain, outcome.recalled)


@inline
def _reward_plan(learner: Record, plan: int, reward: float, turns: float) -> None:
    plan_ucb.add_reward(learner, plan, reward, turns)
    if cusum.detects_change(learner, plan, reward, turns):
        cusum.restart(learner)
        reward_model.inflate_variances(learner)


@inline
def finish(learner: Record, reward: float) -> None:
    episode = learner.episode
    if reward and episode.turn and not learner.frozen:
        gate.add_to_mean(learner, learner.gross, reward, 0.0)
        _reward_plan(learner, episode.plan, reward, 0.0)
    episode.turn = episode.turns_left = 0


@kernel
def is_sound(learner: Record, decision: Record) -> bool:
    largest = 0
    for place in range(hashing.MAX_HASHED):
        largest = max(largest, whole(decision.hashed[place]))
    fits = decision.hashed_count <= hashing.MAX_HASHED and largest < hashing.INDICES and decision.grade < credit.GRADES
    return bool(fits and decision.plan < MOST_PLANS and 0 <= learner.episode.plan < MOST_PLANS)


LIMITS = {
    "salts": hashing.SALTS,
    "buckets": 2,
    "episode.plan": MOST_PLANS,
    "episode.turn": MAX_COUNT,
    "episode.turns_left": MAX_COUNT,
    "decision.plan": MOST_PLANS,
    "decision.grade": credit.GRADES,
    "decision.hashed_count": hashing.MAX_HASHED + 1,
    "decision.hashed": hashing.INDICES,
}
SAVED_AS = {
    "episode": "thread",
    "has_prior": "has_guess",
    "host_fingerprint": "host_mark",
    "prior_mean": "guess",
    "prior_covariance": "guess_doubt",
    "cusums": "drift",
    "expected_gains": "prospects",
    "logit_scale": "sharpness",
    "range_excess": "beyond_unit",
    "feature_credit": "cue_credit",
}
