"""The part of the task that is the same for every agent: the game, the reward and the observation."""

from typing import Any

import numpy as np

from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, empty_context, observe_memory
from bearsword.scheduling.play import Play, Result
from bearsword.support.chance import STREAM, Purpose, restart, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole
from bearsword.tasks.maze.features import Feature
from bearsword.tasks.maze.game.drawing import draw
from bearsword.tasks.maze.game.episodes import GAME, begin_episode, out_of_time, play, won
from bearsword.tasks.maze.game.names import OUTCOMES, Outcome
from bearsword.tasks.maze.game.rules import MAX_SIDE, changes_map
from bearsword.tasks.maze.rewards import REWARDS, reward_for

WORLD = record(
    rewards=REWARDS,
    first_context=np.int64,
    later_context=np.int64,
    change_turn=np.int64,
    interrupt=np.float64,
    map_note=np.bool_,
    keep_notes=np.bool_,
    notes_kept=np.bool_,  # Whether this episode began with the last one's notes.
    stream=STREAM,
    run_turn=np.int64,
    emptied=np.bool_,  # Whether the last turn ended with the context being emptied.
    reads=np.int64,  # This and the next: in the last turn.
    writes=np.int64,
    memory=MEMORY,
    been_here=np.bool_,
    visited=(np.uint64, (MAX_SIDE,)),
    game=GAME,
)


@kernel
def begin_world(world: Record, source: Record) -> None:
    game = world.game
    if game.episodes == 0:
        world.run_turn, world.memory.context = 0, world.first_context
    restart(world.stream, game.seed, Purpose.INTERRUPTS.value, game.episodes)
    world.notes_kept = world.keep_notes and game.episodes % (source.returns + 1) != 0
    begin_episode(game, source)
    begin_memory(world.memory, world.memory.notes if world.notes_kept else whole(world.map_note))
    world.reads = world.writes = 0
    world.visited[:] = 0
    _visit(world)


@inline
def finish_turn(
    world: Record, source: Record, action: int, reads: int, writes: int, notes: int, spreads: tuple[float, float]
) -> float:
    """Take the agent's action, count its memory operations, and return the reward."""
    progress = play(world.game, source, action)
    world.reads, world.writes = reads, writes
    count_turn(world.memory, reads, writes, notes, 1)
    _visit(world)
    world.run_turn += 1
    world.emptied = world.interrupt > 0.0 and uniform(world.stream) < world.interrupt
    if world.run_turn == world.change_turn:
        world.memory.context, world.emptied = world.later_context, True
    if world.emptied:
        empty_context(world.memory)
    return reward_for(world.rewards, world.game, progress, reads, writes, spreads)


@inline
def result_of(world: Record, reward: float) -> Result:
    game = world.game
    info = whole(game.maze.x), whole(game.maze.y), whole(game.outcome)
    return reward, won(game), out_of_time(game), world.reads, world.writes, info


@inline
def _visit(world: Record) -> None:
    row, column = np.uint64(world.game.maze.y), np.uint64(1) << np.uint64(world.game.maze.x)
    world.been_here = (world.visited[row] & column) != 0
    world.visited[row] |= column


@inline
def observe(world: Record, features: Array) -> None:
    game, outcome = world.game, world.game.outcome
    observe_memory(world.memory, features)
    features[Feature.BEEN_HERE.value] = world.been_here
    features[Feature.ARMED.value] = game.maze.armed
    features[Feature.MOVED.value] = (outcome == Outcome.MOVED) | (outcome == Outcome.GOAL)
    features[Feature.BLOCKED.value] = outcome == Outcome.BLOCKED
    features[Feature.DIED.value] = (outcome == Outcome.WALKED_INTO_BEAR) | (outcome == Outcome.LOST_FIGHT)
    features[Feature.GAINED.value] = changes_map(outcome)
    features[Feature.EPISODE_TIME.value] = game.turn / game.episode_turns


class MazePlay(Play):
    """Its info is x, y and the outcome, after the turn."""

    width, info_size = len(Feature), 3
    worlds: Array

    @property
    def seeding(self) -> Array:
        """A view, which is never kept: in a copy of the play it would come apart from the state."""
        return self.worlds["game"]

    def info(self, info: tuple[Any, ...]) -> dict[str, Any]:
        return {"position": info[:2], "outcome": OUTCOMES[info[2]]}

    def render(self, mode: str) -> Any:
        return draw(self.seeding[0], mode)
