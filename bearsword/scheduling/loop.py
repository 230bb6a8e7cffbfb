"""The loop that is the meaning of a run, in Python and compiled. A test holds the two equal.

Both yield the run's turns a stretch at a time, so that memory does not grow with its length.
"""

import math
import struct
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits import Bandit
from bearsword.bandits.informed import CLUES, Hearing
from bearsword.bandits.registry import KINDS, kind_named, module_of
from bearsword.bandits.schedules import SCHEDULE, scheduled_arm
from bearsword.bandits.wrapping import Wrapped
from bearsword.scheduling.play import RESET, CompiledPlay, Play, Result
from bearsword.support.kernels import Array, Record, bind, direct, inline, record, type_of

STRETCH = 32_768

BLOCK = record(hold=np.int64, held=np.int64, turn=np.int64, choice=np.int64, total=np.float64)
_TURN_FORMAT = "ddhhh??"  # `turn_record` but for its facts. `struct` packs a turn faster than NumPy does.
_FLOAT32 = np.dtype(np.float32)


class Stretch(NamedTuple):
    turns: Array
    observations: Array
    """What the learner saw before each turn. Empty unless it was asked for."""


@cache
def turn_record(fact_count: int) -> np.dtype[Any]:
    counts = dict.fromkeys(("arm", "reads", "writes"), np.int16)
    facts = (np.float64, (fact_count,))
    return record(reward=np.float64, probability=np.float64, **counts, won=np.bool_, ended=np.bool_, facts=facts)


def run(play: Play, bandit: Wrapped, seed: int, turns: int, *, detailed: bool = False) -> Iterator[Stretch]:
    """A run, compiled if both its task and its learner are."""
    if isinstance(play, CompiledPlay) and bandit.is_built_in:
        return compiled_run(play, bandit, seed, turns, detailed=detailed)
    return python_run(play, bandit.plainest(), seed, turns, detailed=detailed)


def python_run(
    play: Play, bandit: Bandit, seed: int, turns: int, *, detailed: bool = False, stretch: int = STRETCH
) -> Iterator[Stretch]:
    width, layout, observation = play.width, turn_record(play.fact_count), np.empty(play.width, np.float32)
    pack = struct.Struct(f"{_TURN_FORMAT}{play.fact_count}d").pack
    play.start(seed)
    advance, choose, credit = play.stepper(), bandit.select, bandit.update
    advance(RESET, observation)
    hear = bandit.hear if isinstance(bandit, Hearing) and bandit.is_informed else None
    if hear:
        hear(play.clues)
    for start in range(0, turns, stretch):
        log, seen = bytearray(), []
        for _ in range(min(stretch, turns - start)):
            if detailed:
                seen.append(observation.copy())
            arm = choose(observation)
            probability = bandit.probability if detailed else math.nan
            observation = np.empty(width, _FLOAT32)  # The learner may keep or change the one that it was given.
            reward, won, cut_off, reads, writes, facts = advance(arm, observation)
            ended = won or cut_off
            if hear:
                hear(play.clues)
            credit(arm, reward)
            log += pack(reward, probability, arm, reads, writes, won, ended, *facts)
            if ended:
                bandit.end_episode()
                advance(RESET, observation)
                if hear:
                    hear(play.clues)
        yield Stretch(np.frombuffer(log, layout), np.array(seen, np.float32))


def compiled_run(
    play: CompiledPlay, bandit: Wrapped, seed: int, turns: int, *, detailed: bool = False
) -> Iterator[Stretch]:
    learners: list[Any] = bandit.parts
    take_turns, parts = compiled_loop(learners[0].name, play), learners[0].state
    if len(learners) > 1:
        parts = np.concatenate([learner.state for learner in learners])
        for index, learner in enumerate(learners):
            learner.state = parts[index : index + 1]
    block, observation = np.array([(bandit.hold, 0, 0, 0, 0.0)], BLOCK), np.zeros(play.width, np.float32)
    play.start(seed)
    for start in range(0, turns, STRETCH):
        length = min(STRETCH, turns - start)
        log, seen = (
            np.empty(length, turn_record(play.fact_count)),
            np.empty((length * detailed, play.width), np.float32),
        )
        take_turns(play.state, play.clues, observation, parts, block, bandit.schedules, bandit.stream, log, seen)
        yield Stretch(log, seen)


_loops: dict[tuple[str, type], Callable[..., None]] = {}


def compiled_loop(name: str, play: CompiledPlay) -> Callable[..., None]:
    """The learner is compiled into the loop. The task, which is far larger, is compiled once and called."""
    if (name, type(play)) not in _loops:
        state, turn = kind_named(name).state, turn_record(play.fact_count)
        arrays = [np.zeros(0, dtype) for dtype in (CLUES, np.float32, state, BLOCK, SCHEDULE, np.uint64, turn)]
        types = type_of(play.pointer, play.state, *arrays, np.zeros((1, 1), np.float32))
        _loops[name, type(play)] = partial(direct(loop_kernel(name, type(play)), types), play.pointer)
    return _loops[name, type(play)]


@cache
def loop_kernel(name: str, play: type) -> Callable[..., None]:
    kind = kind_named(name)
    kernels: dict[str, Any] = {"select": kind.select, "update": kind.update, "end_episode": kind.end_episode}
    kernels["hear"] = kind.informed.hear if kind.informed else _ignore_clues
    # Kinds that share their kernels, as the schedules do, share a compiled loop too.
    first = next(other for other in KINDS if module_of(other) == module_of(name))
    return bind(_take_turns, f"{first}_{play.__name__}", nogil=True, **kernels)


# `bind` gives these names a kind's kernels.
select: Callable[..., int]
update: Callable[..., None]
end_episode: Callable[..., None]
hear: Callable[..., None]


@inline
def _ignore_clues(learner: Record, clues: Record) -> None:
    pass


def _take_turns(
    advance: Callable[[Any, int, Array], Result],
    state: Any,
    clues: Array,
    observation: Array,
    parts: Array,
    blocks: Array,
    schedules: Array,
    stream: Array,
    log: Array,
    seen: Array,
) -> None:
    """`python_run`, with `Wrapped` written in."""
    block = blocks[0]
    if block.turn == 0:
        advance(state, RESET, observation)
        hear(parts[0], clues[0])
    for index in range(len(log)):
        turn = log[index]
        for feature in range(len(observation) if len(seen) else 0):
            seen[index, feature] = observation[feature]
        if block.held == 0:
            block.choice = 0
            for part in range(len(parts)):
                block.choice = block.choice * parts[part].arms + select(parts[part], observation)
        arm, turn.probability = block.choice, parts[0].probability * (parts[1].probability if len(parts) > 1 else 1.0)
        if len(schedules):
            arm = scheduled_arm(schedules[block.choice], block.turn, stream, observation, parts[0].places)
            turn.probability = math.nan
        turn.reward, turn.won, cut_off, turn.reads, turn.writes, facts = advance(state, arm, observation)
        hear(parts[0], clues[0])
        turn.arm, turn.ended = arm, turn.won | cut_off
        for fact in range(len(facts)):
            turn.facts[fact] = facts[fact]
        block.total += turn.reward
        block.turn += 1
        block.held += 1
        if block.held == block.hold:
            mean, rest = block.total if block.hold == 1 else block.total / block.hold, block.choice
            for part in range(len(parts) - 1, -1, -1):
                rest, choice = divmod(rest, parts[part].arms) if part else (0, rest)
                if not parts[part].frozen:
                    update(parts[part], choice, mean)
            block.held, block.total = 0, 0.0
        if turn.ended:
            for part in range(len(parts)):
                end_episode(parts[part])
            if len(observation):  # A task that shows nothing has nothing to reset.
                advance(state, RESET, observation)
                hear(parts[0], clues[0])
