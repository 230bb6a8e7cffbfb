"""Reward by how much is read and how much is written, as grids."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, Write
from bearsword.experiments.report.folder import Entrant, ScenarioResults, column
from bearsword.support.kernels import Array


class Axis(NamedTuple):
    title: str
    levels: list[str]


class Landscape(NamedTuple):
    rewards: Array
    """Indexed by reading, then writing."""
    reading: Axis
    writing: Axis
    title: str
    caption: str


def landscapes(scenario: ScenarioResults) -> Iterator[Landscape]:
    """One for each agent. Fixed rates are measured only for the one that has references."""
    for agent in dict.fromkeys(entrant.key[0] for entrant in scenario.ranked):
        is_scored = agent == "scripted" or any(
            one.key[0] == agent and one.runs[0].get("regret") is not None for one in scenario.ranked
        )
        if is_scored and scenario.landscape:
            yield _of_fixed_rates(scenario)
        elif players := [one for one in scenario.ranked if one.key[0] == agent and _plays_arms(one)]:
            yield _of_arms_played(agent, players)


def _plays_arms(entrant: Entrant) -> bool:
    """A workflow forces steps of its own, and its turns are all counted under arm 0."""
    if entrant.key[0] == "scripted":
        return True
    from bearsword.experiments.config.workflows import names_workflow  # Slow, and most reports do without.

    return not names_workflow(entrant.runs[0]["kind"])


def _of_fixed_rates(scenario: ScenarioResults) -> Landscape:
    reads, read_places = np.unique(column(scenario.landscape, "read_rate"), return_inverse=True)
    writes, write_places = np.unique(column(scenario.landscape, "write_rate"), return_inverse=True)
    rewards = np.full((len(reads), len(writes)), np.nan)
    rewards[read_places, write_places] = column(scenario.landscape, "reward")
    return Landscape(
        rewards,
        Axis("chance of a read", [f"{rate:g}" for rate in reads]),
        Axis("chance of a summary", [f"{rate:g}" for rate in writes]),
        "reward a turn at fixed rates",
        "The scripted agent's reward a turn when reads and summaries are forced at fixed rates for a whole run. "
        "Each cell is a rough estimate; the highest is outlined.",
    )


def _of_arms_played(agent: str, entrants: list[Entrant]) -> Landscape:
    turns, rewards = np.zeros(ARM_SHAPE), np.zeros(ARM_SHAPE)
    for entrant in entrants:
        for row in entrant.arms:
            if row["share"] > 0:
                cell, weight = divmod(int(row["arm"]), len(Write)), row["share"] * len(entrant.finished)
                turns[cell] += weight
                rewards[cell] += weight * row["mean_reward"]
    return Landscape(
        rewards / np.where(turns > 0, turns, np.nan),
        Axis("forced reads", [str(count) for count in range(ARM_SHAPE[0])]),
        Axis("forced write", [write.name.lower() for write in Write]),
        "same-turn reward of each arm",
        f"The mean reward of the turns on which each arm was played, over all learners with the agent {agent}. "
        "It leaves out what a read or write earns later, so it is not the value of keeping to that arm. "
        "A blank arm was never played.",
    )
