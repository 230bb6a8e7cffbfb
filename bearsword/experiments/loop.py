"""The loop that is the meaning of a run, in Python and compiled. A test holds the two equal.

Both yield the run's turns a stretch at a time, so that memory does not grow with its length.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.learner import Bandit
from bearsword.bandits.registry import kind_named
from bearsword.bandits.schedules import SCHEDULE, scheduled_arm
from bearsword.bandits.wrapping import Wrapped
from bearsword.envs.bernoulli import Means, advance_payouts
from bearsword.envs.drivers import RESET, Result, advance_simulation
from bearsword.envs.scenario import Scenario
from bearsword.envs.simulation import new_simulation
from bearsword.features import FEATURES
from bearsword.kernels import Array, bind, direct, pointer_to, record, type_of

STRETCH = 32_768

TURN = record(
    reward=np.float64,
    probability=np.float64,
    arm=np.int16,
    reads=np.int16,
    writes=np.int16,
    outcome=np.int8,
    x=np.int8,  # This and the next: after the turn.
    y=np.int8,
    won=np.bool_,
    ended=np.bool_,
)
_BLOCK = record(hold=np.int64, held=np.int64, turn=np.int64, choice=np.int64, total=np.float64)

Advance = Callable[[Any, int, Array], Result]


class Stretch(NamedTuple):
    turns: Array
    observations: Array
    """What the learner saw before each turn. Empty unless it was asked for."""


def python_run(
    env: Any, bandit: Bandit, seed: int, turns: int, *, detailed: bool, stretch: int = STRETCH
) -> Iterator[Stretch]:
    observation, _ = env.reset(seed=seed)
    for start in range(0, turns, stretch):
        log, seen = [], []
        for _ in range(min(stretch, turns - start)):
            if detailed:
                seen.append(observation.copy())  # The learner may change the one that it is given.
            arm = bandit.select(observation)
            probability = bandit.probability if detailed else math.nan
            observation, reward, won, out_of_time, info = env.step(arm)
            bandit.update(arm, reward)
            ended = won or out_of_time
            log.append((reward, probability, arm, *env.operations, info["outcome"], *info["position"], won, ended))
            if ended:
                bandit.end_episode()
                observation, _ = env.reset()
        yield Stretch(np.array(log, TURN), np.array(seen, np.float32))


def compiled_run(
    scenario: Scenario | Means, bandit: Wrapped, seed: int, turns: int, *, detailed: bool
) -> Iterator[Stretch]:
    """The same run, for a built-in learner with the scripted agent or plain arms."""
    learners: list[Any] = bandit.parts
    take_turns = compiled_loop(learners[0].name, type(scenario))
    state, observation = _start(scenario, seed)
    parts = np.zeros(len(learners), learners[0].kind.state)
    for index, learner in enumerate(learners):
        parts[index : index + 1] = learner.state
        learner.state = parts[index : index + 1]
    block = np.zeros(1, _BLOCK)
    block["hold"] = bandit.hold
    for start in range(0, turns, STRETCH):
        length = min(STRETCH, turns - start)
        stretch = Stretch(np.empty(length, TURN), np.empty((length * detailed, len(observation)), np.float32))
        take_turns(state, observation, parts, block, bandit.schedules, bandit.stream, *stretch)
        yield stretch


def _start(scenario: Scenario | Means, seed: int) -> tuple[Any, Array]:
    """The environment's state, and room for its observation."""
    if isinstance(scenario, Means):
        return scenario.payouts(seed), np.zeros(0, np.float32)
    simulation = new_simulation(scenario, 1)
    simulation.worlds["game"]["seed"] = seed
    return simulation, np.zeros(FEATURES, np.float32)


@cache
def environment_pointer(scenario_type: type) -> tuple[Any, Any, Array]:
    """An environment's `Advance` for a kernel to call, with a sample of its state and of its observation."""
    is_maze = scenario_type is Scenario
    state, observation = _start(Scenario() if is_maze else Means(means=(0.5,)), 0)
    advance = advance_simulation if is_maze else advance_payouts
    return pointer_to(advance, type_of(state, 0, observation)), state, observation


@cache
def compiled_loop(name: str, scenario_type: type) -> Callable[..., None]:
    """The learner is compiled into the loop. The environment, which is far larger, is compiled once and called."""
    kind, environment = kind_named(name), environment_pointer(scenario_type)
    kernels: dict[str, Any] = {"select": kind.select, "update": kind.update, "end_episode": kind.end_episode}
    loop = bind(_take_turns, f"{name}_{scenario_type.__name__}", nogil=True, **kernels)
    rows = [np.zeros(1, dtype) for dtype in (kind.state, _BLOCK, SCHEDULE, np.uint64, TURN)]
    return partial(direct(loop, type_of(*environment, *rows, np.zeros((1, 1), np.float32))), environment[0])


# `bind` gives these names a kind's kernels.
select: Callable[..., int]
update: Callable[..., None]
end_episode: Callable[..., None]


def _take_turns(
    advance: Advance,
    env: Any,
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
        advance(env, RESET, observation)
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
            arm, turn.probability = scheduled_arm(schedules[block.choice], block.turn, stream, observation), math.nan
        reward, won, out_of_time, outcome, position, operations = advance(env, arm, observation)
        turn.reward, turn.arm, turn.outcome, turn.won, turn.ended = reward, arm, outcome, won, won | out_of_time
        (turn.x, turn.y), (turn.reads, turn.writes) = position, operations
        block.total += reward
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
            for part in range(0 if parts[0].frozen else len(parts)):
                end_episode(parts[part])
            if len(observation):  # Plain arms have nothing to reset.
                advance(env, RESET, observation)
