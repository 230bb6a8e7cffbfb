"""The two ways to take a turn of Memory-v0: all in one kernel for the scripted agent, or around a Python `Player`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bearsword.agents.player import Briefing, Player
from bearsword.agents.policy import PolicyPlayer, load_policy
from bearsword.envs.base import OUTCOMES, checked_action
from bearsword.envs.game import out_of_time, won
from bearsword.envs.scenario import Scenario
from bearsword.envs.simulation import Simulation, new_simulation, reset_simulation, step_simulation
from bearsword.envs.world import begin_world, finish_turn, observe
from bearsword.errors import UserError
from bearsword.features import FEATURES
from bearsword.kernels import Array, HoldsEntries, Record, direct, entry, inline, type_of
from bearsword.maze.maps import glyph_rows
from bearsword.maze.names import NO_ACTION, Action
from bearsword.maze.rules import USUAL_VIEW, grid_of, write_mask, write_observation
from bearsword.maze.text import sight_of

RESET = -1

# The reward, whether the game is won, whether time ran out, the outcome, the position, and the reads and writes.
Result = tuple[float, bool, bool, int, tuple[int, int], tuple[int, int]]
NewPlayer = Callable[[int], Player]


@inline
def _result(world: Record, reward: float) -> Result:
    game = world.game
    return reward, won(game), out_of_time(game), game.outcome, (game.maze.x, game.maze.y), (world.reads, world.writes)


@entry
def advance_simulation(simulation: Simulation, arm: int, features: Array) -> Result:
    reward = 0.0
    if arm == RESET:
        reset_simulation(simulation, 0, features)
    else:
        reward = step_simulation(simulation, 0, arm, features)
    return _result(simulation.worlds[0], reward)


class ScriptedDriver(HoldsEntries):
    def __init__(self, scenario: Scenario) -> None:
        self.simulation = new_simulation(scenario, 1)
        self.worlds = self.simulation.worlds

    @cached_property
    def _advance(self) -> Callable[..., Any]:
        return direct(advance_simulation, type_of(self.simulation, 0, np.zeros(FEATURES, np.float32)))

    def reset(self, features: Array) -> Result:
        return self.step(RESET, features)

    def step(self, arm: int, features: Array) -> Result:
        result: Result = self._advance(self.simulation, arm, features)
        return result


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
    return _result(world, reward), world.context * world.emptied


class PlayerDriver:
    """Builds a new player for each seed, since a player has randomness of its own."""

    def __init__(self, scenario: Scenario, new_player: NewPlayer) -> None:
        self.worlds = scenario.worlds(1)
        self._scenario, self._source, self._new_player = scenario, scenario.source(), new_player
        self._view, self._mask = np.zeros(USUAL_VIEW**2 + 3, np.uint8), np.zeros(len(Action), np.int8)

    def reset(self, features: Array) -> Result:
        world, scenario = self.worlds[0], self._scenario
        episode = int(world["game"]["episodes"])
        if episode == 0:
            self.player = self._new_player(int(world["game"]["seed"]))
        result, _ = self._advance((RESET, 0, 0, 0), (0.0, 0.0), features)
        full_map = "\n".join(glyph_rows(grid_of(world["game"]["maze"]), marked=True))
        self.player.begin(Briefing(episode, int(world["context"]), scenario.note_size, scenario.map_note, full_map))
        self._sight = sight_of(self._view, self._mask, USUAL_VIEW)
        return result

    def step(self, arm: int, features: Array) -> Result:
        move = self.player.play(self._sight, arm)
        action = checked_action(move.action, NO_ACTION + 1)
        spreads = self.player.spreads() if self._scenario.reward == "original" else (0.0, 0.0)
        counts = int(move.reads), int(move.writes), int(move.notes)
        result, emptied_to = self._advance((action, *counts), (float(spreads[0]), float(spreads[1])), features)
        if emptied_to:
            self.player.forget(emptied_to)
        self._sight = sight_of(self._view, self._mask, USUAL_VIEW, action, OUTCOMES[result[3]])
        return result

    def _advance(
        self, move: tuple[int, int, int, int], spreads: tuple[float, float], features: Array
    ) -> tuple[Result, int]:
        return _advance_world(self.worlds, self._source, move, spreads, (features, self._view, self._mask))


def player_for(agent: Any, scenario: Scenario) -> NewPlayer:
    """How to build, for a seed, the player that Memory-v0's `agent` argument names."""
    if isinstance(agent, str):
        policy = load_policy(agent, needs_spreads=scenario.reward == "original")
        return lambda seed: PolicyPlayer(policy(seed))
    if isinstance(agent, dict):
        from bearsword.agents.llm.maze import model_players  # Slow to import, and most runs never need it.

        return model_players(agent, scenario.traits)
    if not hasattr(agent, "play"):
        raise UserError(f"agent is 'scripted', 'module:Class', {{'model': ...}} or a Player, not {agent!r}.")
    return lambda seed: agent
