"""The part of `default` that learns from rewards: which plan to follow, and so which arm to play.

- It keeps to one plan for as long as the notes last, since a write pays only at a later read (`plans`), and tries the
  plan with the highest upper bound (`plan_ucb`). It takes rewards in any units (`scale`).
- Where reads stay in the context, the plans' prior comes from generated tasks (`experience`).
- Where they last one turn, it learns which turns need one (`reward_model`, `gate`) and which messages are worth saving
  (`credit`). Those also give the prior (`model_prior`). It starts by reading and saving everything.

Without the twelve arms and the memory's features, or under `hold` or an `arm_set`, it is plain Thompson sampling.
"""

import math

import numpy as np

from bearsword.bandits import thompson
from bearsword.bandits.arms import ARM_COUNT, FORCED, Write
from bearsword.bandits.default import credit, experience, gate, hashing, model_prior, plan_ucb, reward_model, scale
from bearsword.bandits.default.plans import ALLOWED, MOST_PLANS, PASSING_READS, PLAN_COUNTS, PLANS, WriteMode, writing
from bearsword.bandits.features import MEMORY_FEATURES, Features, feature
from bearsword.bandits.informed import Host, Safeguard
from bearsword.bandits.kind import MAX_COUNT, MEANS, OutcomeView, TurnView, add_to_means
from bearsword.bandits.schedules import scheduled_arm
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole

_SAFE_PLANS = tuple(PASSING_READS.index(writing(WriteMode.MESSAGES, gated=gated)) for gated in (False, True))
_STOCK_PRICE = 0.02
_WRITES = len(Write)

# A Scheduler's file holds these two as bytes, so a change to their layout needs a migration.
EPISODE = record(plan=np.int64, turn=np.int64, turns_left=np.int64, situation=np.float64)
DECISION_FIELDS = {
    "plan": np.uint8,
    "arm": np.uint8,
    "picked": np.uint8,
    "by_thompson": np.bool_,
    "read_probabilities": (np.float32, (gate.DEPTHS,)),
    **hashing.DECISION_FIELDS,
}

LEARNED = {
    "situation": np.float64,  # A fingerprint of the prices and the context's size under which the plans were tried.
    "rewarded": np.float64,
    "successes": np.float64,
    **scale.FIELDS,
    **plan_ucb.LEARNED,
    **gate.FIELDS,
    **model_prior.FIELDS,
    **MEANS,
    **reward_model.FIELDS,
    **credit.FIELDS,
}
FIELDS = {
    "episode": EPISODE,
    "trial": record(plan=np.int64, turns_left=np.float64),  # The latest, which an episode that inherits notes joins.
    "given_notes": np.float64,  # The fewest with which an episode has begun, as the feature has them.
    "prior_age": (np.float64, (2,)),  # The trials begun in this situation, and the one that next renews the prior.
    "spread": np.float64,
    **dict.fromkeys(("has_memory", "steps_stay", "knows_prices", "keeps_notes"), np.bool_),
    "host_fingerprint": np.float64,
    **hashing.FIELDS,
    **experience.FIELDS,
    **plan_ucb.FIELDS,
    **LEARNED,
}
SCRATCH = {
    "covariance": plan_ucb.PER_PAIR,
    **dict.fromkeys(("covariance_row", "upper_bounds", "per_plan"), plan_ucb.PER_PLAN),
}


def configure(state: Array, features: Features, host: Host) -> bool:
    if state["arms"][0] != ARM_COUNT or not set(MEMORY_FEATURES) <= set(features):
        return False
    steps_stay = "text_length" not in features if host.steps_stay is None else host.steps_stay
    costs = np.array(host.costs) if host.costs else _STOCK_PRICE * (FORCED[:, 0] + (FORCED[:, 1] > 0))
    state["has_memory"], state["steps_stay"], state["knows_prices"] = True, steps_stay, host.costs is not None
    state["costs"][0, :ARM_COUNT], state["given_notes"] = costs, 1.0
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
    if learner.steps_stay:
        experience.watch_notes(learner, feature(context, learner.places.notes), FORCED[arm, 1] == Write.APPEND)
    else:
        arm = _gated_arm(learner, turn, decision, arm)
    episode.turn += 1
    episode.turns_left -= 1
    learner.trial.turns_left -= 1.0
    return arm


@kernel
def _begin_trial(learner: Record, context: Array, situation: float, safeguard: int) -> None:
    episode, trial, hyper, stay = learner.episode, learner.trial, learner.hyper, whole(learner.steps_stay)
    if learner.situation != situation:
        learner.situation, learner.exchange_share, trial.turns_left = situation, 1.0, 0.0
        learner.prior_age[0] = learner.prior_age[1] = 0.0
        plan_ucb.restart(learner)
    inherits = episode.turn == 0 and _inherits_notes(learner, feature(context, learner.places.notes))
    # Only the safe start comes back here so early. A plan tried on the rest of its episode would be misjudged.
    began_safely = 0 < episode.turn < hyper.longest_trial and episode.situation == situation
    learner.trials += not (began_safely or learner.frozen)
    episode.situation, episode.turns_left = situation, whole(hyper.longest_trial)
    if not stay and (learner.rewarded < hyper.safe_rewards or began_safely):
        # Rewards that never vary may all be successes. Only a turn with no read can show that.
        probes = learner.rewarded >= hyper.safe_successes and not scale.span(learner) and episode.turn % 4 == 3
        episode.plan, episode.turns_left = _SAFE_PLANS[whole(learner.successes >= hyper.safe_successes or probes)], 1
        return
    # A plan that read the notes of another would be paid for writes that it never made.
    if not (inherits and trial.turns_left > 0.0 and ALLOWED[safeguard, trial.plan]):
        _renew_prior(learner, context)
        trial.plan = plan_ucb.next_plan(learner, PLAN_COUNTS[stay], ALLOWED[safeguard])
        trial.turns_left = hyper.longest_trial
    episode.plan = trial.plan


@inline
def _inherits_notes(learner: Record, notes: float) -> bool:
    """Whether an episode that begins with these has some from an earlier one."""
    learner.given_notes = min(learner.given_notes, notes)
    inherits = bool(notes > learner.given_notes)
    if inherits and not learner.keeps_notes:
        learner.keeps_notes, learner.prior_age[1] = True, 0.0
    return inherits


@inline
def _renew_prior(learner: Record, context: Array) -> None:
    age = learner.prior_age
    age[0] += 1.0
    if not learner.steps_stay:
        model_prior.note_context(learner, feature(context, learner.places.unsaved))
        model_prior.set_prior(learner)
    elif age[0] >= age[1]:  # It takes longer than an episode, so it is done ever less often.
        price = learner.costs[_WRITES] if learner.knows_prices else math.nan
        experience.set_prior(learner, feature(context, learner.places.context_size), price)
        age[1] = 2.0 * age[0]


@kernel
def _gated_arm(learner: Record, turn: TurnView, decision: Record, scheduled: int) -> int:
    plan, reads, write = PLANS[0, decision.plan], FORCED[scheduled, 0], FORCED[scheduled, 1]
    hashing.hash_turn(learner, turn, decision)
    prediction, decision.picked = reward_model.predict(learner, decision), credit.is_picked(learner, decision)
    if not learner.frozen:
        model_prior.note_context(learner, feature(turn.context, learner.places.unsaved))
        learner.group_credit[decision.picked, credit.TURNS] += 1.0
        if scale.span(learner):
            gate.update_expected_gains(learner, prediction)
    if plan.gated:
        keeps_recall = turn.safeguard == Safeguard.RECALL
        reads = gate.draw_depth(learner, prediction, plan.write_mode, decision.read_probabilities, keeps_recall)
    if turn.safeguard and learner.rewarded >= learner.hyper.safe_rewards:
        write = Write.NONE.value  # The host saves the message, as late and so as cheaply as it can.
    if plan.write_mode == WriteMode.PICKED and not decision.picked:
        write = Write.NONE.value
    return int(_WRITES * reads + write)


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    if not learner.has_memory or decision.by_thompson or (outcome.off_policy and len(outcome.context) == 0):
        add_to_means(learner, decision.arm, outcome.reward)
    elif not outcome.off_policy:  # No plan led to such a reward.
        learner.rewarded += not outcome.imputed  # Only real rewards end the safe start.
        reward = _reward_plan(learner, decision.plan, outcome.gross, outcome.cost, 1.0)
        if decision.hashed_count and not math.isnan(reward):
            _learn_turn(learner, decision, outcome, reward)


@kernel
def _reward_plan(learner: Record, plan: int, gross: float, cost: float, turns: float) -> float:
    """Return the reward as `scale` clips it."""
    reward, restored = scale.winsorised(learner, gross)
    if learner.differences[scale.COUNT] == 1.0:  # The range is new, so any earlier rewards were in other units.
        learner.most_variation = 0.0
        plan_ucb.restart(learner)
    if not math.isnan(reward):
        plan_ucb.add_reward(learner, plan, reward + restored - cost, turns)
    return reward


@kernel
def _learn_turn(learner: Record, decision: Record, outcome: OutcomeView, reward: float) -> None:
    reads = FORCED[decision.arm, 0]
    if reads:
        gate.add_surcharge(learner, reads, outcome.cost - learner.costs[decision.arm])
    if not scale.span(learner):
        return
    observed = (reward - learner.range[scale.LOW]) / scale.span(learner)
    gain = reward_model.update(learner, decision, PLANS[0, decision.plan].write_mode, reads, observed)
    learner.successes += observed > 0.5 and not outcome.imputed
    if credit.appended(decision):
        credit.add(learner, decision, credit.APPENDS, 1.0)
    if reads and gain > 0.0:
        credit.share_gain(learner, gain, outcome.recalled)


@inline
def finish(learner: Record, reward: float) -> None:
    episode = learner.episode
    if reward and episode.turn and not learner.frozen:
        _reward_plan(learner, episode.plan, reward, 0.0, 0.0)
    episode.turn = episode.turns_left = 0


@kernel
def is_sound(learner: Record, decision: Record) -> bool:
    largest = 0
    for place in range(hashing.MAX_HASHED):
        largest = max(largest, whole(decision.hashed[place]))
    fits = decision.hashed_count <= hashing.MAX_HASHED and largest < hashing.INDICES
    return bool(fits and decision.plan < MOST_PLANS and 0 <= learner.episode.plan < MOST_PLANS)


LIMITS = {
    "salts": hashing.SALTS,
    "buckets": 2,
    "trial.plan": MOST_PLANS,
    "episode.plan": MOST_PLANS,
    "episode.turn": MAX_COUNT,
    "episode.turns_left": MAX_COUNT,
    "decision.plan": MOST_PLANS,
    "decision.picked": 2**8,
    "decision.hashed_count": hashing.MAX_HASHED + 1,
    "decision.hashed": hashing.INDICES,
}
SAVED_AS = {
    "episode": "thread",
    "host_fingerprint": "host_mark",
    "prior_mean": "guess",
    "prior_covariance": "guess_doubt",
    "decision.picked": "decision.grade",
    "expected_gains": "prospects",
    "feature_credit": "cue_credit",
}
