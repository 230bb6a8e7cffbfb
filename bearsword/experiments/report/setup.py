"""How a sweep was set up, from its config.yaml: the versions, the models, and each scenario in words."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from bearsword.support.errors import UserError
from bearsword.support.yamlfile import read_yaml
from bearsword.tasks.protocol import Column, Description
from bearsword.tasks.registry import task_of


class About(NamedTuple):
    settings: Mapping[str, Any] = {}
    words: Description = Description()
    shown: Column | None = None
    task: str = ""


class SweepSetup(NamedTuple):
    versions: Mapping[str, Any] = {}
    models: Mapping[str, str] = {}
    """By the agent's name. Its other settings stay out of a page that gets mailed."""
    scenarios: Mapping[str, About] = {}


def read_setup(folder: Path) -> SweepSetup:
    """Empty for a folder of CSV files alone."""
    path = folder / "config.yaml"
    if not path.exists():
        return SweepSetup()
    config = read_yaml(path).data
    try:
        return SweepSetup(
            dict(config["versions"]),
            {
                agent["name"]: agent.get("policy") or agent["model"]
                for agent in config["agent"]
                if isinstance(agent, dict)
            },
            {scenario["name"]: _describe(scenario) for scenario in config["scenarios"]},
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{path} is not as a sweep writes it ({error!r}). Move it away to do without it.") from None


def _describe(scenario: Mapping[str, Any]) -> About:
    task, keys = task_of(scenario), {key: value for key, value in scenario.items() if key not in ("name", "base")}
    return About(keys, task.describe(keys), task.shown, keys.get("task") or task.task_name)


def seeds_in_words(seeds: Iterable[float]) -> str:
    """
    >>> seeds_in_words([7, 0, 1, 2, 3, 9, 10])
    '0 to 3, 7, 9, 10'
    """
    stretches = groupby(enumerate(sorted(set(map(int, seeds)))), key=lambda one: one[1] - one[0])
    listed = ([str(seed) for _, seed in stretch] for _, stretch in stretches)
    return ", ".join(f"{one[0]} to {one[-1]}" if len(one) > 2 else ", ".join(one) for one in listed)
