"""`default`: one learner for every task. It sees only what a live host sees.

- It keeps to one plan for a whole conversation, since a write pays only at a later read (`plans`), and tries the plan
  with the highest upper bound (`trials`).
- Where reads stay in the context, its first guess at each plan comes from generated tasks (`experience`).
- Where they last one turn, it learns which turns need one (`need`) and which messages are worth saving (`credit`).
  Those take the turn's decisions, and give the guess (`gate`). It starts by reading and saving everything.
- It tries plans afresh when the prices or the context's size change, or when rewards drift.

Without the twelve arms and the memory's features, or under `hold` or an `arm_set`, it is plain Thompson sampling.
"""

import math

import numpy as np

from bearsword.bandits import thompson
from bearsword.bandits.arms import ARM_COUNT, FORCED, Write
from bearsword.bandits.default import credit, cues, experience, gate, need, trials
from bearsword.bandits.default.plans import ALLOWED, MOST_PLANS, PASSING_READS, PLAN_COUNTS, PLANS, Store, writing
from bearsword.bandits.features import MEMORY_FEATURES, Features, feature
from bearsword.bandits.informed import CLUES, MAX_RECALLED, MAX_WORDS, Host, Informed, Safeguard
from bearsword.bandits.kind import MAX_COUNT, MEANS, Kind, add_to_means, learner_record
from bearsword.bandits.schedules import scheduled_arm
from bearsword.support.chance import uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole

SAFE_TURNS = 500
"""In a conversation that begins before this many rewards have come, it appends every message,"""
_SAFE_SUCCESSES = 20
"""and reads on every turn, unless this many turns have gone well."""
_SAFE_PLANS = (PASSING_READS.index(writing(Store.MESSAGES)), PASSING_READS.index(writing(Store.MESSAGES, gated=True)))
_LONGEST_TRIALS = (1000, 400)  # By whether reads stay. Notes from under the last plan blur a trial of the next.
_USUAL_PRICE = 0.02
_TICKETS = 2048
_WRITES = len(Write)

THREAD = record(plan=np.int64, turn=np.int64, turns_left=np.int64, situation=np.float64)
TICKET = record(
    plan=np.uint8, arm=np.uint8, grade=np.uint8, read_chances=(np.float32, (gate.DEPTHS,)), **cues.TICKET_FIELDS
)

_LEARNED = {
    "situation": np.float64,  # A mark of the prices and the context's size under which the plans were tried.
    "exchange_share": np.float64,  # Of the context.
    "rewarded": np.float64,
    "successes": np.float64,
    **trials.FIELDS,
    **gate.FIELDS,
    **MEANS,
    **need.FIELDS,
    **credit.FIELDS,
}
_STATE = learner_record(
    spread=np.float64,
    has_memory=np.bool_,
    steps_stay=np.bool_,
    knows_prices=np.bool_,
    has_guess=np.bool_,
    costs=(np.float64, (ARM_COUNT,)),
    host_mark=np.float64,
    # `select` and `update` follow one conversation at a time, and keep its thread and its last tickets here.
    watching=np.bool_,
    turn=np.int64,
    thread=THREAD,
    clues=CLUES,
    recalled=(np.int64, (MAX_RECALLED,)),
    **cues.FIELDS,
    **trials.WORKING_FIELDS,
    **_LEARNED,
    tickets=(TICKET, (_TICKETS + 1,)),
)


def meet(state: Array, features: Features, host: Host) -> bool:
    if state["arms"][0] != ARM_COUNT or not set(MEMORY_FEATURES) <= set(features):
        return False
    steps_stay = "text_length" not in features if host.steps_stay is None else host.steps_stay
    costs = np.array(host.costs) if host.costs else _USUAL_PRICE * (FORCED[:, 0] + (FORCED[:, 1] > 0))
    state["has_memory"], state["steps_stay"], state["knows_prices"] = True, steps_stay, host.costs is not None
    state["costs"], state["host_mark"] = costs, math.fsum(costs * np.sqrt(np.arange(ARM_COUNT))) + math.pi * steps_stay
    cues.meet_features(state, features)
    return True


@inline
def decide(
    learner: Record, thread: Record, context: Array, words: Array, has_words: bool, ticket: Record, safeguard: int
) -> int:
    situation = learner.host_mark + math.e * feature(context, learner.places.context_size)
    if thread.turns_left <= 0 or thread.situation != situation or not ALLOWED[safeguard, thread.plan]:
        _begin_trial(learner, thread, context, situation, safeguard)
    plan = PLANS[whole(learner.steps_stay), thread.plan]
    arm = scheduled_arm(plan.schedule, thread.turn, learner.stream, context, learner.places)
    for reads in range(gate.DEPTHS):
        ticket.read_chances[reads] = reads == FORCED[arm, 0]
    ticket.plan, ticket.cue_count = thread.plan, 0
    if not learner.steps_stay:
        cues.find_cues(learner, context, words, has_words, thread.turn == 0, ticket)
        arm = _decide_turn(learner, thread, context, ticket, arm, safeguard)
    ticket.arm = arm
    thread.turn += 1
    thread.turns_left -= 1
    return arm


@kernel
def _begin_trial(learner: Record, thread: Record, context: Array, situation: float, safeguard: int) -> None:
    at, stay = learner.places, whole(learner.steps_stay)
    if learner.situation != situation:
        learner.situation, learner.has_guess, learner.exchange_share = situation, False, 1.0
        trials.forget_trials(learner)
    if stay and not learner.has_guess:
        price = learner.costs[_WRITES] if learner.knows_prices else math.nan
        has_notes = thread.turn == 0 and feature(context, at.notes) > 0.0
        experience.guess_from_experience(learner, feature(context, at.context_size), has_notes, price)
        learner.has_guess = True
    # Only the safe start comes back here so early. A plan tried on the rest of its conversation would be misjudged.
    began_safely = 0 < thread.turn < _LONGEST_TRIALS[stay] and thread.situation == situation
    thread.situation, thread.turns_left = situation, _LONGEST_TRIALS[stay]
    if not stay and (learner.rewarded < SAFE_TURNS or began_safely):
        thread.plan, thread.turns_left = _SAFE_PLANS[whole(learner.successes >= _SAFE_SUCCESSES)], 1
        return
    if not stay:
        _note_context(learner, context)
        gate.guess_from_prospects(learner)
    thread.plan = trials.next_plan(learner, PLAN_COUNTS[stay], ALLOWED[safeguard])


@inline
def _note_context(learner: Record, context: Array) -> None:
    """The feature for the context's size has a cap. The smallest share of it that is ever unsaved has none."""
    unsaved = feature(context, learner.places.unsaved)
    if unsaved > 0.0:
        learner.exchange_share = min(learner.exchange_share, unsaved)


@kernel
def _decide_turn(
    learner: Record, thread: Record, context: Array, ticket: Record, scheduled: int, safeguard: int
) -> int:
    plan, reads, write = PLANS[0, thread.plan], FORCED[scheduled, 0], FORCED[scheduled, 1]
    outlook, ticket.grade = need.outlook_of(learner, ticket), credit.grade_of(learner, ticket)
    if not learner.frozen:
        _note_context(learner, context)
        gate.count_prospects(learner, outlook)
        learner.grade_credit[ticket.grade, credit.TURNS] += 1.0
    if plan.gated:
        reads = gate.draw_reads(learner, outlook, plan.store, ticket.read_chances, safeguard == Safeguard.RECALL)
    if safeguard and learner.rewarded >= SAFE_TURNS:  # The host saves the message, as late and so as cheaply as it can.
        write = Write.NONE.value
    if plan.store == Store.PICKED and uniform(learner.stream) >= gate.append_chance(learner, ticket.grade):
        write = Write.NONE.value
    return int(_WRITES * reads + write)


@inline
def learn(
    learner: Record, ticket: Record, reward: float, charge: float, tickets: Array, recalled: Array, is_default: bool
) -> None:
    if ticket.cue_count:
        _learn_turn(learner, ticket, reward, charge, tickets, recalled, is_default)
    _add_reward(learner, ticket.plan, reward - charge, 1.0)


@kernel
def _learn_turn(
    learner: Record, ticket: Record, reward: float, charge: float, tickets: Array, recalled: Array, is_default: bool
) -> None:
    reads = FORCED[ticket.arm, 0]
    gain = need.learn_need(learner, ticket, PLANS[0, ticket.plan].store, reads, reward)
    if not is_default:  # Only real rewards end the safe start.
        learner.rewarded += 1.0
        learner.successes += reward > learner.gross[0] or need.to_share(learner, reward) > 0.5
    gate.add_to_recent(learner.gross, reward, 1.0)
    if reads:
        gate.add_to_recent(learner.surcharges[reads], charge - learner.costs[ticket.arm], 1.0)
    if FORCED[ticket.arm, 1] == Write.APPEND:
        credit.count_append(learner, ticket)
    if reads and gain > 0.0:
        credit.share_credit(learner, gain, tickets, recalled)


@inline
def _add_reward(learner: Record, plan: int, reward: float, turns: float) -> None:
    if trials.add_reward(learner, plan, reward, turns):
        trials.forget_trials(learner)
        need.reopen_need(learner)


@inline
def finish(learner: Record, thread: Record, reward: float) -> None:
    if reward and thread.turn and not learner.frozen:
        gate.add_to_recent(learner.gross, reward, 0.0)
        _add_reward(learner, thread.plan, reward, 0.0)
    thread.turn = thread.turns_left = 0


@inline
def is_sound_thread(thread: Record) -> bool:
    return bool(0 <= thread.plan < MOST_PLANS)


@kernel
def is_sound_ticket(ticket: Record) -> bool:
    largest = 0
    for place in range(cues.MAX_CUES):
        largest = max(largest, whole(ticket.cues[place]))
    fits = ticket.cue_count <= cues.MAX_CUES and largest < cues.CUES
    return bool(fits and ticket.plan < MOST_PLANS and ticket.arm < ARM_COUNT and ticket.grade < credit.GRADES)


@inline
def hear(learner: Record, clues: Record) -> None:
    own = learner.clues
    own.has_words, own.word_count, own.surcharge = clues.has_words, clues.word_count, clues.surcharge
    own.recalled_count = clues.recalled_count
    for place in range(clues.word_count):
        own.words[place] = clues.words[place]
    for place in range(clues.recalled_count):
        own.recalled[place] = clues.recalled[place]


@inline
def select(learner: Record, context: Array) -> int:
    learner.watching = learner.has_memory and len(context) > 0
    if not learner.watching:
        return thompson.select(learner, context)
    clues, ticket = learner.clues, learner.tickets[learner.turn % _TICKETS]
    learner.turn += 1
    return decide(learner, learner.thread, context, clues.words[: clues.word_count], clues.has_words, ticket, 0)


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    if not learner.watching:
        add_to_means(learner, arm, reward)
        return
    clues, turn = learner.clues, learner.turn - 1
    for place in range(clues.recalled_count):
        age = clues.recalled[place]
        learner.recalled[place] = (turn - age) % _TICKETS if 0 < age <= min(turn, _TICKETS - 1) else -1
    ticket, charge = learner.tickets[turn % _TICKETS], learner.costs[arm] + clues.surcharge
    ticket.arm = arm  # Its caller may have played another.
    learn(learner, ticket, reward + charge, charge, learner.tickets, learner.recalled[: clues.recalled_count], False)
    for place in range(clues.recalled_count):
        learner.recalled[place] = 0  # So that no saved file holds a place.


@inline
def late_update(learner: Record, arm: int, reward: float, context: Array, following: Array, memo: float) -> None:
    """A reward whose ticket is gone still counts for its plan."""
    if not (learner.has_memory and len(context)):
        add_to_means(learner, arm, reward)
    elif 0 <= memo < learner.turn * MOST_PLANS:
        turn, plan = divmod(int(memo), MOST_PLANS)
        ticket, charge = (
            learner.tickets[turn % _TICKETS if learner.turn - turn <= _TICKETS else _TICKETS],
            learner.costs[arm],
        )
        ticket.plan = plan
        learn(learner, ticket, reward + charge, charge, learner.tickets, learner.recalled[:0], False)


@inline
def end_episode(learner: Record) -> None:
    finish(learner, learner.thread, 0.0)


def _last_ticket(learner: Record) -> float:
    return float((learner["turn"] - 1) * MOST_PLANS + learner["thread"]["plan"])


KIND = Kind(
    _STATE,
    select,
    update,
    end_episode,
    settings=thompson.ThompsonSettings,
    learned=(*_LEARNED,),
    contextual=True,
    watches=True,
    late_update=late_update,
    memo=_last_ticket,
    limits={
        "salts": cues.SALTS,
        "buckets": 2,
        "thread.plan": MOST_PLANS,
        "thread.turn": MAX_COUNT,
        "thread.turns_left": MAX_COUNT,
        "clues.word_count": MAX_WORDS + 1,
        "clues.words": 2**16,
        "clues.recalled_count": MAX_RECALLED + 1,
        "clues.recalled": 2**31,
        "tickets.plan": MOST_PLANS,
        "tickets.arm": ARM_COUNT,
        "tickets.grade": credit.GRADES,
        "tickets.cue_count": cues.MAX_CUES + 1,
        "tickets.cues": cues.CUES,
    },
    informed=Informed(THREAD, TICKET, meet, hear, decide, learn, finish, is_sound_thread, is_sound_ticket),
    data=experience.DIGEST,
)
