"""The loop of a run as a kernel, for when both the task and the learner are kernels."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.informed import CLUES
from bearsword.bandits.registry import KINDS, kind_named, module_of
from bearsword.bandits.schedules import SCHEDULE, scheduled_arm
from bearsword.scheduling.play import POINTER_TYPE, RESET, CompiledPlay
from bearsword.support.kernels import Array, Record, bind, direct, inline, record, type_of

_BLOCK = record(held=np.int64, turn=np.int64, choice=np.int64, total=np.float64)
_TURN_FIELDS = {
    "reward": np.float64,
    "probability": np.float64,
    **dict.fromkeys(("arm", "reads", "writes"), np.int16),
    "won": np.bool_,
    "ended": np.bool_,
}
_TURN = record(**_TURN_FIELDS)
_FIRST_FACT = _TURN.itemsize // 8
UNSEEN = np.empty((0, 0), np.float32)


@cache
def turn_record(fact_count: int) -> np.dtype[np.void]:
    return record(**_TURN_FIELDS, facts=(np.float64, (fact_count,)))


class Runs(NamedTuple):
    """Runs of one learner on one task. The first four have an entry for each."""

    seeds: Array
    parts: Array
    """The state of each learner inside a `Wrapped`."""
    streams: Array
    blocks: Array
    hold: int
    schedules: Array
    observation: Array


def new_runs(play: CompiledPlay, seeds: Array, parts: Array, streams: Array, hold: int, schedules: Array) -> Runs:
    return Runs(seeds, parts, streams, np.zeros(len(seeds), _BLOCK), hold, schedules, np.zeros(play.width, np.float32))


def take_turns(name: str, play: CompiledPlay, runs: Runs, logs: Array, seen: Array = UNSEEN) -> None:
    """Fill a row of `logs` for each run. They share the play, so only a lone run can go on in a later call."""
    task = play.pointer, play.parcel.address, play.seeding["seed"], play.seeding["episodes"], play.clues
    # The types of these two views do not depend on the task's count of facts.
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
    kernels: dict[str, Any] = {"select": kind.select, "update": kind.update, "end_episode": kind.end_episode}
    hears = kind.informed.hear if kind.informed else _ignore_clues
    whole, turns = np.zeros(0, np.int64), np.zeros((2, 4), _TURN)[:, ::2]
    task = 0, whole, whole, np.zeros(0, CLUES)
    runs = whole, np.zeros((0, 0), kind.state), np.zeros(0, np.uint64), np.zeros(0, _BLOCK), 0, np.zeros(0, SCHEDULE)
    types = type_of(*task, *runs, np.zeros(0, np.float32), turns, np.zeros((0, 0, 0)), UNSEEN)
    return direct(bind(_take_turns, name, nogil=True, hear=hears, **kernels), (POINTER_TYPE, *types))


# `bind` gives these names a kind's kernels.
select: Callable[..., int]
update: Callable[..., None]
end_episode: Callable[..., None]
hear: Callable[..., None]


@inline
def _ignore_clues(learner: Record, clues: Record) -> None:
    pass


def _take_turns(
    advance: Callable[[int, int, Array, Array], tuple[float, bool, bool, int, int]],
    parcel: int,
    seed: Array,
    episodes: Array,
    clues: Array,
    seeds: Array,
    all_parts: Array,
    streams: Array,
    blocks: Array,
    hold: int,
    schedules: Array,
    observation: Array,
    logs: Array,
    logs_as_words: Array,
    seen: Array,
) -> None:
    """`python_run`, with `Wrapped` written in."""
    for run in range(len(seeds)):
        parts, stream, block, log, words = all_parts[run], streams[run:], blocks[run], logs[run], logs_as_words[run]
        if block.turn == 0:
            seed[0], episodes[0] = seeds[run], 0
            advance(parcel, RESET, observation, words[0, :0])
            hear(parts[0], clues[0])
        for index in range(len(log)):
            turn = log[index]
            for feature in range(len(observation) if len(seen) else 0):
                seen[index, feature] = observation[feature]
            if block.held == 0:
                block.choice = 0
                for part in range(len(parts)):
                    block.choice = block.choice * parts[part].arms + select(parts[part], observation)
            arm = block.choice
            turn.probability = parts[0].probability * (parts[1].probability if len(parts) > 1 else 1.0)
            if len(schedules):
                arm = scheduled_arm(schedules[block.choice], block.turn, stream, observation, parts[0].places)
                turn.probability = math.nan
            facts = words[index, _FIRST_FACT:]
            turn.reward, turn.won, cut_off, turn.reads, turn.writes = advance(parcel, arm, observation, facts)
            hear(parts[0], clues[0])
            turn.arm, turn.ended = arm, turn.won | cut_off
            block.total += turn.reward
            block.turn += 1
            block.held += 1
            if block.held == hold:
                mean, rest = block.total if hold == 1 else block.total / hold, block.choice
                for part in range(len(parts) - 1, -1, -1):
                    rest, choice = divmod(rest, parts[part].arms) if part else (0, rest)
                    if not parts[part].frozen:
                        update(parts[part], choice, mean)
                block.held, block.total = 0, 0.0
            if turn.ended:
                for part in range(len(parts)):
                    end_episode(parts[part])
                if len(observation):  # A task that shows nothing has nothing to reset.
                    advance(parcel, RESET, observation, facts[:0])
                    hear(parts[0], clues[0])
