"""The maze around a `Player`, which takes its turns in Python."""

from collections.abc import Callable

import numpy as np

from bearsword.bandits.arms import checked_choice
from bearsword.scheduling.play import RESET, Result
from bearsword.support.kernels import Array, entry
from bearsword.tasks.maze.game.maps import glyph_rows
from bearsword.tasks.maze.game.names import NO_ACTION, OUTCOMES, Action, Outcome
from bearsword.tasks.maze.game.rules import USUAL_VIEW, grid_of, write_mask, write_observation
from bearsword.tasks.maze.game.text import sight_of
from bearsword.tasks.maze.player import Briefing, Player
from bearsword.tasks.maze.settings import WorldSettings
from bearsword.tasks.maze.world import MazePlay, begin_world, finish_turn, observe, result_of


@entry
def _advance_world(
    worlds: Array,
    source: Array,
    move: tuple[int, int, int, int],
    spreads: tuple[float, float],
    outputs: tuple[Array, Array, Array],
) -> tuple[Result, int]:
    """Also return the context's new size if it has just been emptied, and otherwise 0."""
    world, reward = worlds[0], 0.0
    action, reads, writes, notes = move
    if action == RESET:
        begin_world(world, source[0])
    else:
        reward = finish_turn(world, source[0], action, reads, writes, notes, spreads)
    observe(world, outputs[0])
    write_observation(world.game.maze, USUAL_VIEW, outputs[1])
    write_mask(world.game.maze, outputs[2])
    return result_of(world, reward), world.memory.context * world.emptied


class PlayerPlay(MazePlay):
    """Builds a new player for each seed, since a player has randomness of its own."""

    def __init__(self, scenario: WorldSettings, new_player: Callable[[int], Player]) -> None:
        self.worlds = scenario.worlds(1)
        self._scenario, self._source, self._new_player = scenario, scenario.source(), new_player
        self._view, self._mask = np.zeros(USUAL_VIEW**2 + 3, np.uint8), np.zeros(len(Action), np.int8)

    def start(self, seed: int) -> None:
        self.seeding["seed"], self.seeding["episodes"] = seed, 0
        self.player = self._new_player(seed)

    def advance(self, arm: int, observation: Array) -> Result:
        return self._begin(observation) if arm == RESET else self._step(arm, observation)

    def _begin(self, observation: Array) -> Result:
        world, scenario = self.worlds[0], self._scenario
        episode = int(world["game"]["episodes"])
        looking_back = episode > 0 and scenario.lessons, episode > 0 and bool(world["game"]["outcome"] == Outcome.GOAL)
        result, _ = self._advance((RESET, 0, 0, 0), (0.0, 0.0), observation)
        full_map = "\n".join(glyph_rows(grid_of(world["game"]["maze"]), marked=True))
        context = int(world["memory"]["context"])
        told = scenario.note_size, scenario.map_note, full_map, scenario.force, bool(world["notes_kept"])
        self.player.begin(Briefing(episode, context, *told, *looking_back))
        self._sight = sight_of(self._view, self._mask, USUAL_VIEW)
        return result

    def _step(self, arm: int, observation: Array) -> Result:
        move = self.player.play(self._sight, 0 if self._scenario.force == "none" else arm)
        action = checked_choice(move.action, NO_ACTION + 1, "An action")
        spreads = self.player.spreads() if self._scenario.reward == "original" else (0.0, 0.0)
        counts = int(move.reads), int(move.writes), int(move.notes)
        result, emptied_to = self._advance((action, *counts), (float(spreads[0]), float(spreads[1])), observation)
        if emptied_to:
            self.player.forget(emptied_to)
        self._sight = sight_of(self._view, self._mask, USUAL_VIEW, action, OUTCOMES[int(result[-1][-1])])
        return result

    def _advance(
        self, move: tuple[int, int, int, int], spreads: tuple[float, float], observation: Array
    ) -> tuple[Result, int]:
        return _advance_world(self.worlds, self._source, move, spreads, (observation, self._view, self._mask))
