"""The loop of a run as a kernel, for when both the task and the learner are kernels."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.arms import FORCED
from bearsword.bandits.candidates import Offer
from bearsword.bandits.informed import CLUES, MAX_RECALLED, RECALLABLE_TURNS
from bearsword.bandits.kind import Decide, Learn, OutcomeView, Pick, TurnView
from bearsword.bandits.registry import KINDS, kind_named, module_of
from bearsword.bandits.schedules import SCHEDULE, scheduled_arm
from bearsword.scheduling.play import FUNCTION_TYPE, RESET, SEARCH, CompiledPlay
from bearsword.support.kernels import Array, bind, kernel, record, type_of, typed, whole

_BLOCK = record(held=np.int64, turn=np.int64, choice=np.int64, total=np.float64, rewards=np.int64)
# What a finished block is to teach. `ended` is instead of the turn that has this place in the ring.
_LESSON = record(rewards=np.int64, mean=np.float64, surcharge=np.float64, recalled=np.int64, ended=np.bool_)
_MOST_PARTS = 2
_TURN_FIELDS = {
    "reward": np.float64,
    "probability": np.float64,
    **dict.fromkeys(("arm", "reads", "writes"), np.int16),
    "won": np.bool_,
    "ended": np.bool_,
}
_TURN = record(**_TURN_FIELDS)
_INFO_START = _TURN.itemsize // 8
UNSEEN = np.empty((0, 0), np.float32)


@cache
def turn_record(info_size: int) -> np.dtype[np.void]:
    return record(**_TURN_FIELDS, info=(np.float64, (info_size,)))


class Runs(NamedTuple):
    """Runs of one learner on one task. The first four have an entry for each."""

    seeds: Array
    parts: Array
    """The state of each learner inside a `Wrapped`."""
    streams: Array
    blocks: Array
    hold: int
    schedules: Array
    observations: Array
    """What the learner is to see next, and what it saw at its last decision."""
    decisions: Array
    """A ring of the records of the latest turns, and then one of zeros."""
    delay: int
    is_policy: bool
    """Whether the learner is called as a `Policy`. Any other counts its waiting selects, and ends episodes late too."""
    lessons: Array
    """This and the next two are rings of the blocks whose rewards are not yet due."""
    late_decisions: Array
    """Each part's record, and then the recalled ones."""
    late_contexts: Array


def new_runs(
    play: CompiledPlay, seeds: Array, parts: Array, streams: Array, hold: int, schedules: Array, is_policy: bool = False
) -> Runs:
    blocks, observations = np.zeros(len(seeds), _BLOCK), np.zeros((2, play.width), np.float32)
    decisions = np.zeros(RECALLABLE_TURNS + 1, parts.dtype["decision"])
    size = play.reward_delay + 2
    late = np.zeros((size, _MOST_PARTS + MAX_RECALLED), decisions.dtype), np.zeros((size, play.width), np.float32)
    waiting = play.reward_delay, is_policy, np.zeros(size, _LESSON), *late
    return Runs(seeds, parts, streams, blocks, hold, schedules, observations, decisions, *waiting)


def take_turns(name: str, play: CompiledPlay, runs: Runs, logs: Array, seen: Array = UNSEEN) -> None:
    """Fill a row of `logs` for each run. They share the play, so only a lone run can go on in a later call."""
    task = play.function, play.state_pointer.address, play.seeding["seed"], play.seeding["episodes"], play.clues
    # The types of these two views do not depend on the size of the task's info.
    turns, words = np.ndarray(logs.shape, _TURN, logs, strides=logs.strides), logs[:, :, None].view(np.float64)
    loop_for(name, runs.delay > 0, play.has_replies)(*task, *runs, turns, words, seen)


def loop_for(name: str, is_late: bool = False, has_replies: bool = False) -> Callable[..., None]:
    """Kinds that share their kernels, as the schedules do, share a compiled loop too."""
    return _loop(_first_of_its_module(name), is_late, has_replies and kind_named(name).observe is not None)


@cache
def _first_of_its_module(name: str) -> str:
    return next(other for other in KINDS if module_of(other) == module_of(name))


@cache
def _loop(name: str, is_late: bool, observes: bool) -> Callable[..., None]:
    """The learner is compiled into the loop. The task, which is far larger, is compiled once and called."""
    kind = kind_named(name)
    kernels: dict[str, Any] = {"decide": kind.decide, "learn": kind.learn, "finish": kind.finish}
    kernels |= {"is_informed": kind.configure is not None, "keeps_context": kind.contextual and not kind.configure}
    kernels |= {"pick": kind.pick, "offer": int(kind.offer), "picks": kind.offer == Offer.CANDIDATES}
    kernels |= {"observe": kind.observe or kind.pick, "observes": observes}
    if kind.observe and not observes:
        kernels |= {"offer": int(Offer.TOP), "picks": False, **kind.without_replies}
    counts, turns = np.zeros(0, np.int64), np.zeros((2, 4), _TURN)[:, ::2]
    task = 0, counts, counts, np.zeros(0, CLUES)
    runs = counts, np.zeros((0, 0), kind.state), np.zeros(0, np.uint64), np.zeros(0, _BLOCK), 0, np.zeros(0, SCHEDULE)
    decisions = np.zeros((1, 0), kind.state["decision"])
    waiting = 0, False, np.zeros(0, _LESSON), decisions, UNSEEN
    types = type_of(*task, *runs, UNSEEN, decisions[0], *waiting, turns, np.zeros((0, 0, 0)), UNSEEN)
    variant = name + "_late" * is_late + "_replies" * observes
    return typed(bind(_take_turns, variant, nogil=True, is_late=is_late, **kernels), (FUNCTION_TYPE, *types))


# `bind` gives these names a kind's kernels.
decide: Decide
pick: Pick
observe: Pick
learn: Learn
finish: Callable[..., None]
is_informed: bool
keeps_context: bool
offer: int
picks: bool
observes: bool
is_late: bool  # Known when the loop is compiled, so that a run with no delay pays nothing for the rings.


@kernel
def _put_aside(parts: Array, context: Array, records: Array, kept_context: Array, counts: bool) -> None:
    for part in range(len(parts)):
        learner = parts[part]
        records[part] = learner.decision
        learner.waiting[learner.decision.arm] += counts
        learner.waits += counts
    for feature in range(len(context)):
        kept_context[feature] = context[feature]


@kernel
def _take_up(parts: Array, records: Array, counts: bool) -> None:
    for part in range(len(parts)):
        learner = parts[part]
        learner.decision = records[part]
        learner.waiting[learner.decision.arm] -= counts
        learner.waits -= counts


def _take_turns(
    advance: Callable[[int, int, Array, Array], tuple[float, bool, bool, int, int]],
    state_pointer: int,
    seed: Array,
    episodes: Array,
    clues: Array,
    seeds: Array,
    all_parts: Array,
    streams: Array,
    blocks: Array,
    hold: int,
    schedules: Array,
    observations: Array,
    decisions: Array,
    delay: int,
    is_policy: bool,
    lessons: Array,
    late_decisions: Array,
    late_contexts: Array,
    logs: Array,
    logs_as_words: Array,
    seen: Array,
) -> None:
    """`python_run`, with `Wrapped` and `told` written in."""
    observation, context, clue = observations[0], observations[1], clues[0]
    for run in range(len(seeds)):
        parts, stream, block, log, words = all_parts[run], streams[run:], blocks[run], logs[run], logs_as_words[run]
        if block.turn == 0:
            seed[0], episodes[0] = seeds[run], 0
            advance(state_pointer, RESET, observation, words[0, :0])
        for index in range(len(log)):
            turn = log[index]
            for feature in range(len(observation) if len(seen) else 0):
                seen[index, feature] = observation[feature]
            if block.held == 0:
                said = clue.words[: clue.word_count]
                block.choice, shown = (
                    0,
                    TurnView(observation, said, clue.has_words, whole(clue.safeguard), whole(clue.tokens)),
                )
                for part in range(len(parts)):
                    learner = parts[part]
                    choice = decide(learner, shown, learner.decision)
                    block.choice, learner.decision.arm = block.choice * learner.arms + choice, choice
                if offer and is_policy and clue.searches and FORCED[block.choice, 0]:
                    clue.offer = offer
                    if picks:
                        advance(state_pointer, SEARCH, observation, words[0, :0])
                        if clue.candidate_count:
                            pick(parts[0], parts[0].decision, clue.candidates[: clue.candidate_count])
                for feature in range(len(observation) if keeps_context else 0):
                    context[feature] = observation[feature]
                if is_late:
                    slot = block.turn // hold % len(lessons)
                    _put_aside(parts, context, late_decisions[slot], late_contexts[slot], not is_policy)
            arm = block.choice
            turn.probability = parts[0].probability * (parts[1].probability if len(parts) > 1 else 1.0)
            if len(schedules):
                arm = scheduled_arm(schedules[block.choice], block.turn, stream, observation, parts[0].places)
                turn.probability = math.nan
            info = words[index, _INFO_START:]
            turn.reward, turn.won, cut_off, turn.reads, turn.writes = advance(state_pointer, arm, observation, info)
            if observes and is_policy and FORCED[arm, 0] and clue.candidate_count and not parts[0].frozen:
                observe(parts[0], parts[0].decision, clue.candidates[: clue.candidate_count])
            turn.arm, turn.ended = arm, turn.won | cut_off
            recalled, count = parts[0].recalled, clue.recalled_count if is_informed else 0
            for rank in range(count):
                age = clue.recalled[rank]
                is_kept = 0 < age <= min(block.turn, RECALLABLE_TURNS - 1)
                recalled[rank] = decisions[(block.turn - age) % RECALLABLE_TURNS if is_kept else RECALLABLE_TURNS]
            if is_informed:  # A write may be made that no decision asked for.
                decisions[block.turn % RECALLABLE_TURNS] = parts[0].decision
            if not clue.unrewarded:
                block.total, block.rewards = block.total + turn.reward, block.rewards + 1
            block.held += 1
            rewards, mean, surcharge, ends = 0, 0.0, clue.surcharge, turn.ended
            writers, its_context, next_context = recalled[:count], context, context[:0]
            if block.held == hold:
                rewards, mean = block.rewards, block.total if block.rewards <= 1 else block.total / block.rewards
                block.held, block.total, block.rewards = 0, 0.0, 0
            if is_late:
                now, due, size = block.turn // hold, block.turn - delay, len(lessons)
                lesson, lessons[block.turn % size].ended = lessons[now % size], turn.ended
                lesson.rewards, lesson.mean, lesson.surcharge, lesson.recalled = rewards, mean, surcharge, count
                for rank in range(count):
                    late_decisions[now % size, _MOST_PARTS + rank] = recalled[rank]
                rewards, ends = 0, turn.ended if is_policy else due >= 0 and lessons[due % size].ended
                if due >= 0 and (due + 1) % hold == 0:
                    slot = due // hold % size
                    rewards, mean, surcharge = lessons[slot].rewards, lessons[slot].mean, lessons[slot].surcharge
                    writers = late_decisions[slot, _MOST_PARTS:][: lessons[slot].recalled]
                    its_context, next_context = late_contexts[slot], late_contexts[(slot + 1) % size]
                    _take_up(parts, late_decisions[slot], not is_policy)
            for part in range(len(parts) - 1 if rewards else -1, -1, -1):
                learner = parts[part]
                if not learner.frozen:
                    cost = learner.costs[learner.decision.arm] + surcharge
                    outcome = OutcomeView(mean, mean + cost, cost, writers, False, False, its_context, next_context)
                    learn(learner, learner.decision, outcome)
            block.turn += 1
            for part in range(len(parts) if ends else 0):
                finish(parts[part], 0.0)
            if turn.ended and len(observation):  # A task that shows nothing has nothing to reset.
                advance(state_pointer, RESET, observation, info[:0])
