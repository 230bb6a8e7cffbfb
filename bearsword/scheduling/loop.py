"""The loop that is the meaning of a run, in Python and compiled. A test holds the two equal.

Both yield the run's turns a stretch at a time, so that memory does not grow with its length.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits import Bandit
from bearsword.bandits.wrapping import Wrapped
from bearsword.scheduling.compiled_loop import new_runs, take_turns, turn_record
from bearsword.scheduling.play import RESET, CompiledPlay, Play
from bearsword.scheduling.telling import told
from bearsword.support.chance import Purpose, new_streams
from bearsword.support.kernels import Array

STRETCH = 32_768

_FLOAT32 = np.dtype(np.float32)


class Stretch(NamedTuple):
    turns: Array
    observations: Array
    """What the learner saw before each turn. Empty unless it was asked for."""


def run(play: Play, bandit: Wrapped, seed: int, turns: int, *, detailed: bool = False) -> Iterator[Stretch]:
    """A run, compiled if both its task and its learner are."""
    if isinstance(play, CompiledPlay) and bandit.compiles:
        return compiled_run(play, bandit, seed, turns, detailed=detailed)
    return python_run(play, bandit.plainest(), seed, turns, detailed=detailed)


def python_run(
    play: Play, bandit: Bandit, seed: int, turns: int, *, detailed: bool = False, stretch: int = STRETCH
) -> Iterator[Stretch]:
    width, layout, observation = play.width, turn_record(play.info_size), np.empty(play.width, np.float32)
    play.start(seed)
    bandit = told(bandit, play)
    advance, choose, credit = play.stepper(), bandit.select, bandit.update
    advance(RESET, observation)
    for start in range(0, turns, stretch):
        log, seen = [], []
        for _ in range(min(stretch, turns - start)):
            if detailed:
                seen.append(observation.copy())
            arm = choose(observation)
            probability = bandit.probability if detailed else math.nan
            observation = np.empty(width, _FLOAT32)  # The learner may keep or change the one that it was given.
            reward, won, cut_off, reads, writes, info = advance(arm, observation)
            ended = won or cut_off
            credit(arm, reward)
            log.append((reward, probability, arm, reads, writes, won, ended, info))
            if ended:
                bandit.end_episode()
                advance(RESET, observation)
        yield Stretch(np.array(log, layout), np.array(seen, np.float32))


def compiled_run(
    play: CompiledPlay, bandit: Wrapped, seed: int, turns: int, *, detailed: bool = False
) -> Iterator[Stretch]:
    learners: list[Any] = bandit.parts
    parts = learners[0].state
    if len(learners) > 1:
        parts = np.concatenate([learner.state for learner in learners])
        bandit.take_states(parts)
    is_policy = bandit.plainest().is_informed
    runs = new_runs(play, np.array([seed]), parts[None], bandit.stream, bandit.hold, bandit.schedules, is_policy)
    for start in range(0, turns, STRETCH):
        length = min(STRETCH, turns - start)
        logs = np.empty((1, length), turn_record(play.info_size))
        seen = np.empty((length * detailed, play.width), np.float32)
        take_turns(learners[0].name, play, runs, logs, seen)
        yield Stretch(logs[0], seen)


def compiled_runs(play: CompiledPlay, bandit: Wrapped, seeds: Array, turns: int) -> tuple[Array, Array]:
    """Short runs in one call, each with a copy of this new learner. Return each one's turns, and its states."""
    learners: list[Any] = bandit.parts
    parts = np.empty((len(seeds), len(learners)), learners[0].state.dtype)
    for part, learner in enumerate(learners):
        # As bytes, since records are copied field by field.
        parts[:, part, None].view(np.uint8)[:] = learner.state.view(np.uint8)
        parts["stream"][:, part, 0] = new_streams(seeds, Purpose.LEARNER, part)
    streams, is_policy = new_streams(seeds, Purpose.SCHEDULE), bandit.plainest().is_informed
    runs = new_runs(play, seeds, parts, streams, bandit.hold, bandit.schedules, is_policy)
    logs = np.empty((len(seeds), turns), turn_record(play.info_size))
    take_turns(learners[0].name, play, runs, logs)
    return logs, parts
