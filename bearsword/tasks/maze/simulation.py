"""The maze with the scripted agent, as kernels. Both environments and the compiled loop share them."""

from typing import NamedTuple

from bearsword.bandits.arms import FORCED, Write
from bearsword.scheduling.play import RESET, CompiledPlay, Result
from bearsword.support.kernels import Array, inline, kernel
from bearsword.tasks.maze.game.rules import changes_map
from bearsword.tasks.maze.game.source import side_of
from bearsword.tasks.maze.player import Traits
from bearsword.tasks.maze.scripted.agent import Agents, begin, choose_action, new_agents
from bearsword.tasks.maze.scripted.chart import survey
from bearsword.tasks.maze.scripted.context import empty
from bearsword.tasks.maze.scripted.spread import spreads
from bearsword.tasks.maze.settings import WorldSettings
from bearsword.tasks.maze.world import MazePlay, begin_world, finish_turn, observe, result_of


class MazeState(NamedTuple):
    worlds: Array
    source: Array
    agents: Agents


def new_simulation(scenario: WorldSettings, count: int) -> MazeState:
    source = scenario.source()
    longest_context = max(scenario.context, scenario.later_context or 0)
    lasting_episodes = scenario.visits if scenario.keep_notes else 1
    agents = new_agents(count, side_of(source), longest_context, scenario.episode_turns, lasting_episodes)
    for key in (*Traits._fields, "note_size", "map_note"):
        agents.agent[key] = getattr(scenario, key)
    for flag, force in (("unforced", "none"), ("injected", "inject"), ("branched", "branch")):
        agents.agent[flag] = scenario.force == force
    agents.agent["spread"]["wanted"] = scenario.reward == "original"
    return MazeState(scenario.worlds(count), source, agents)


@kernel
def reset_simulation(simulation: MazeState, index: int, features: Array) -> None:
    world = simulation.worlds[index]
    begin_world(world, simulation.source[0])
    game = world.game
    begin(simulation.agents, index, game.maze, world.memory.context, game.seed, game.episodes - 1, world.notes_kept)
    observe(world, features)


@kernel
def step_simulation(simulation: MazeState, index: int, arm: int, features: Array) -> float:
    world, agent = simulation.worlds[index], simulation.agents.agent[index]
    arm = 0 if agent.unforced else arm
    reads, write = FORCED[arm, 0], FORCED[arm, 1]
    action = choose_action(simulation.agents, index, world.game.maze, reads, write)
    spread = (0.0, 0.0)
    if agent.spread.wanted:
        spread = spreads(agent.spread, simulation.agents.pages[index], agent.note_count, agent.truth.rows)
    writes = int(write != Write.NONE)
    reward = finish_turn(world, simulation.source[0], action, reads, writes, agent.note_count, spread)
    if changes_map(world.game.outcome):
        survey(agent.truth, world.game.maze)
    if world.emptied:
        empty(agent.context, world.memory.context)
    observe(world, features)
    return reward


@inline
def advance_simulation(simulation: MazeState, arm: int, features: Array) -> Result:
    reward = 0.0
    if arm == RESET:
        reset_simulation(simulation, 0, features)
    else:
        reward = step_simulation(simulation, 0, arm, features)
    return result_of(simulation.worlds[0], reward)


class ScriptedMaze(MazePlay, CompiledPlay):
    kernel = advance_simulation

    def __init__(self, scenario: WorldSettings) -> None:
        self.state = new_simulation(scenario, 1)
        self.worlds = self.state.worlds
