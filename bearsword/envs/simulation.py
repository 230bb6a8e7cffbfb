"""Memory-v0 with the scripted agent, as kernels. Both environments and the compiled loop share them."""

from typing import NamedTuple

from bearsword.agents.scripted.agent import Agents, begin, choose_action, new_agents
from bearsword.agents.scripted.chart import survey
from bearsword.agents.scripted.context import empty
from bearsword.agents.scripted.spread import spreads
from bearsword.arms import FORCED, Write
from bearsword.envs.scenario import Scenario
from bearsword.envs.world import begin_world, finish_turn, observe
from bearsword.kernels import Array, kernel
from bearsword.maze.rules import changes_map
from bearsword.maze.source import side_of


class Simulation(NamedTuple):
    worlds: Array
    source: Array
    agents: Agents


def new_simulation(scenario: Scenario, count: int) -> Simulation:
    source = scenario.source()
    longest_context = max(scenario.context, scenario.later_context or 0)
    agents = new_agents(count, side_of(source), longest_context, scenario.episode_turns)
    for key in ("slip", "distraction", "wrong_note", "note_size", "map_note"):
        agents.agent[key] = getattr(scenario, key)
    agents.agent["spread"]["wanted"] = scenario.reward == "original"
    return Simulation(scenario.worlds(count), source, agents)


@kernel
def reset_simulation(simulation: Simulation, index: int, features: Array) -> None:
    world = simulation.worlds[index]
    begin_world(world, simulation.source[0])
    begin(simulation.agents, index, world.game.maze, world.context, world.game.seed, world.game.episodes - 1)
    observe(world, features)


@kernel
def step_simulation(simulation: Simulation, index: int, arm: int, features: Array) -> float:
    world, agent = simulation.worlds[index], simulation.agents.agent[index]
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
        empty(agent.context, world.context)
    observe(world, features)
    return reward
