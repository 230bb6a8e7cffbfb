"""The part of Memory-v0 that is the same for every agent: the game, the reward and the observation."""

import numpy as np

from bearsword.chance import STREAM, Purpose, restart, uniform
from bearsword.envs.game import GAME, begin_episode, play
from bearsword.envs.rewards import REWARDS, reward_for
from bearsword.features import COUNT_CAP, Feature
from bearsword.kernels import Array, Record, inline, kernel, record
from bearsword.maze.names import Outcome
from bearsword.maze.rules import MAX_SIDE, changes_map

WORLD = record(
    rewards=REWARDS,
    first_context=np.int64,
    later_context=np.int64,
    change_turn=np.int64,
    interrupt=np.float64,
    map_note=np.bool_,
    stream=STREAM,
    run_turn=np.int64,
    context=np.int64,
    emptied=np.bool_,  # Whether the last turn ended with the context being emptied.
    reads=np.int64,  # This and the next: in the last turn.
    writes=np.int64,
    notes=np.int64,
    turns_since_read=np.int64,
    turns_since_write=np.int64,
    exchanges=np.int64,  # This and the next two: since the context was last empty.
    exchanges_since_read=np.int64,
    exchanges_since_write=np.int64,
    been_here=np.bool_,
    visited=(np.uint64, (MAX_SIDE,)),
    game=GAME,
)


@kernel
def begin_world(world: Record, source: Record) -> None:
    game = world.game
    if game.episodes == 0:
        world.run_turn, world.context = 0, world.first_context
    restart(world.stream, game.seed, Purpose.INTERRUPTS.value, game.episodes)
    begin_episode(game, source)
    world.turns_since_read = world.turns_since_write = COUNT_CAP
    world.reads = world.writes = 0
    world.notes = world.map_note
    world.visited[:] = 0
    _empty_context(world)
    _visit(world)


@inline
def finish_turn(
    world: Record, source: Record, action: int, reads: int, writes: int, notes: int, spreads: tuple[float, float]
) -> float:
    """Take the agent's action, count its memory operations, and return the reward."""
    progress = play(world.game, source, action)
    world.reads, world.writes, world.notes = reads, writes, notes
    world.turns_since_read = 1 if reads else world.turns_since_read + 1
    world.turns_since_write = 1 if writes else world.turns_since_write + 1
    world.exchanges += reads + writes + 1
    world.exchanges_since_read = (0 if reads else world.exchanges_since_read) + writes + 1
    world.exchanges_since_write = (0 if writes else world.exchanges_since_write + reads) + 1
    _visit(world)
    world.run_turn += 1
    world.emptied = world.interrupt > 0.0 and uniform(world.stream) < world.interrupt
    if world.run_turn == world.change_turn:
        world.context, world.emptied = world.later_context, True
    if world.emptied:
        _empty_context(world)
    return reward_for(world.rewards, world.game, progress, reads + writes, spreads)


@inline
def _empty_context(world: Record) -> None:
    world.exchanges = world.exchanges_since_write = 0
    world.exchanges_since_read = world.context


@inline
def _visit(world: Record) -> None:
    row, column = np.uint64(world.game.maze.y), np.uint64(1) << np.uint64(world.game.maze.x)
    world.been_here = (world.visited[row] & column) != 0
    world.visited[row] |= column


@inline
def observe(world: Record, features: Array) -> None:
    game, context, outcome = world.game, world.context, world.game.outcome
    features[Feature.SINCE_READ.value] = _counted(world.turns_since_read)
    features[Feature.SINCE_WRITE.value] = _counted(world.turns_since_write)
    features[Feature.NOTES.value] = _counted(world.notes)
    features[Feature.CONTEXT_SIZE.value] = _counted(context)
    features[Feature.CONTEXT_FILL.value] = min(world.exchanges, context) / context
    features[Feature.READ_HELD.value] = _counted(max(context - world.exchanges_since_read, 0))
    features[Feature.UNSAVED.value] = min(world.exchanges_since_write, context) / context
    features[Feature.BEEN_HERE.value] = world.been_here
    features[Feature.ARMED.value] = game.maze.armed
    features[Feature.MOVED.value] = (outcome == Outcome.MOVED) | (outcome == Outcome.GOAL)
    features[Feature.BLOCKED.value] = outcome == Outcome.BLOCKED
    features[Feature.DIED.value] = (outcome == Outcome.WALKED_INTO_BEAR) | (outcome == Outcome.LOST_FIGHT)
    features[Feature.GAINED.value] = changes_map(outcome)
    features[Feature.EPISODE_TIME.value] = game.turn / game.episode_turns


@inline
def _counted(count: int) -> float:
    return min(count, COUNT_CAP) / COUNT_CAP
