"""The loop of a run as a kernel, for when both the task and the learner are kernels."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.informed import CLUES, RECALLABLE_TURNS
from bearsword.bandits.kind import Decide, Learn, OutcomeView, TurnView
from bearsword.bandits.registry import KINDS, kind_named, module_of
from bearsword.bandits.schedules import SCHEDULE, scheduled_arm
from bearsword.scheduling.play import FUNCTION_TYPE, RESET, CompiledPlay
from bearsword.support.kernels import Array, bind, record, type_of, typed

_BLOCK = record(held=np.int64, turn=np.int64, choice=np.int64, total=np.float64)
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
    """A ring of the records of the latest writes, and then one of zeros."""


def new_runs(play: CompiledPlay, seeds: Array, parts: Array, streams: Array, hold: int, schedules: Array) -> Runs:
    blocks, observations = np.zeros(len(seeds), _BLOCK), np.zeros((2, play.width), np.float32)
    decisions = np.zeros(RECALLABLE_TURNS + 1, parts.dtype["decision"])
    return Runs(seeds, parts, streams, blocks, hold, schedules, observations, decisions)


def take_turns(name: str, play: CompiledPlay, runs: Runs, logs: Array, seen: Array = UNSEEN) -> None:
    """Fill a row of `logs` for each run. They share the play, so only a lone run can go on in a later call."""
    task = play.function, play.state_pointer.address, play.seeding["seed"], play.seeding["episodes"], play.clues
    # The types of these two views do not depend on the size of the task's info.
    turns, words = np.ndarray(logs.shape, _TURN, logs, strides=logs.strides), logs[:, :, None].view(np.float64)
    loop_for(name)(*task, *runs, turns, words, seen)


def loop_for(name: str) -> Callable[..., None]:
    """Kinds that share their kernels, as the schedules do, share a compiled loop too."""
    return _loop(_first_of_its_module(name))


@cache
def _first_of_its_module(name: str) -> str:
    return next(other for other in KINDS if module_of(other) == module_of(name))


@cache
def _loop(name: str) -> Callable[..., None]:
    """The learner is compiled into the loop. The task, which is far larger, is compiled once and called."""
    kind = kind_named(name)
    kernels: dict[str, Any] = {"decide": kind.decide, "learn": kind.learn, "finish": kind.finish}
    kernels |= {"is_informed": kind.configure is not None, "keeps_context": kind.contextual and not kind.configure}
    whole, turns = np.zeros(0, np.int64), np.zeros((2, 4), _TURN)[:, ::2]
    task = 0, whole, whole, np.zeros(0, CLUES)
    runs = whole, np.zeros((0, 0), kind.state), np.zeros(0, np.uint64), np.zeros(0, _BLOCK), 0, np.zeros(0, SCHEDULE)
    types = type_of(*task, *runs, UNSEEN, np.zeros(0, kind.state["decision"]), turns, np.zeros((0, 0, 0)), UNSEEN)
    return typed(bind(_take_turns, name, nogil=True, **kernels), (FUNCTION_TYPE, *types))


# `bind` gives these names a kind's kernels.
decide: Decide
learn: Learn
finish: Callable[..., None]
is_informed: bool
keeps_context: bool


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
                block.choice, shown = 0, TurnView(observation, clue.words[: clue.word_count], clue.has_words, 0)
                for part in range(len(parts)):
                    learner = parts[part]
                    block.choice = block.choice * learner.arms + decide(learner, shown, learner.decision)
                for feature in range(len(observation) if keeps_context else 0):
                    context[feature] = observation[feature]
            arm = block.choice
            turn.probability = parts[0].probability * (parts[1].probability if len(parts) > 1 else 1.0)
            if len(schedules):
                arm = scheduled_arm(schedules[block.choice], block.turn, stream, observation, parts[0].places)
                turn.probability = math.nan
            info = words[index, _INFO_START:]
            turn.reward, turn.won, cut_off, turn.reads, turn.writes = advance(state_pointer, arm, observation, info)
            turn.arm, turn.ended = arm, turn.won | cut_off
            recalled, count = parts[0].recalled, clue.recalled_count if is_informed else 0
            for rank in range(count):
                age = clue.recalled[rank]
                is_kept = 0 < age <= min(block.turn, RECALLABLE_TURNS - 1)
                recalled[rank] = decisions[(block.turn - age) % RECALLABLE_TURNS if is_kept else RECALLABLE_TURNS]
            block.total += turn.reward
            block.held += 1
            if block.held == hold:
                mean, rest = block.total if hold == 1 else block.total / hold, block.choice
                for part in range(len(parts) - 1, -1, -1):
                    learner = parts[part]
                    rest, learner.decision.arm = divmod(rest, learner.arms) if part else (0, rest)
                    if not learner.frozen:
                        cost, writers = learner.costs[learner.decision.arm] + clue.surcharge, recalled[:count]
                        outcome = OutcomeView(mean, mean + cost, cost, writers, False, False, context, context[:0])
                        learn(learner, learner.decision, outcome)
                block.held, block.total = 0, 0.0
            if is_informed and turn.writes:
                decisions[block.turn % RECALLABLE_TURNS] = parts[0].decision
            block.turn += 1
            if turn.ended:
                for part in range(len(parts)):
                    finish(parts[part], 0.0)
                if len(observation):  # A task that shows nothing has nothing to reset.
                    advance(state_pointer, RESET, observation, info[:0])
