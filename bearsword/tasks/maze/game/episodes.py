"""A maze played for episode after episode, with the progress that each action makes. Every environment has one."""

import numpy as np

from bearsword.support.kernels import Record, inline, kernel, record
from bearsword.tasks.maze.game.distances import DISTANCES, distance_of_player, measure
from bearsword.tasks.maze.game.names import Outcome
from bearsword.tasks.maze.game.rules import MAZE, act, changes_map
from bearsword.tasks.maze.game.source import lay_out

# A small maze uses the end of `distances` and the start of `maze`, so all that a step needs lies in one page of memory.
GAME = record(
    distances=DISTANCES,
    seed=np.int64,
    episodes=np.int64,  # How many have begun.
    episode_turns=np.int32,
    turn=np.int32,
    outcome=np.int32,
    actions_left=np.int32,  # The fewest that would win from here.
    playing=np.bool_,
    maze=MAZE,
)


@kernel
def begin_episode(game: Record, source: Record) -> None:
    lay_out(game.maze, source, game.seed, game.episodes)
    measure(game.maze, game.distances, source.search)
    game.episodes += 1
    game.turn, game.outcome, game.playing = 0, Outcome.WAITED.value, True
    game.actions_left = distance_of_player(game.maze, game.distances)


@inline
def play(game: Record, source: Record, action: int) -> int:
    """Take an action, and return the fall in the fewest actions left to win."""
    maze = game.maze
    game.outcome = act(maze, action)
    if changes_map(game.outcome):
        measure(maze, game.distances, source.search)
    game.turn += 1
    game.playing = game.outcome != Outcome.GOAL and game.turn < game.episode_turns
    before, game.actions_left = game.actions_left, distance_of_player(maze, game.distances)
    return int(before - game.actions_left)


@inline
def won(game: Record) -> bool:
    return bool(game.outcome == Outcome.GOAL)


@inline
def out_of_time(game: Record) -> bool:
    return not game.playing and not won(game)
