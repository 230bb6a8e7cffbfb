"""Configs and tape headers of release 0.1.0, in today's terms. Its `default` is the learner that is now `discovery`."""

from pathlib import Path
from typing import Any

from bearsword.agents.llm.tape_format import Event, read_header


def todays_bandits(bandits: Any, versions: Any) -> Any:
    """From a results folder's config."""
    is_old = isinstance(versions, dict) and versions.get("bearsword") == "0.1.0" and isinstance(bandits, list)
    return list(map(_renamed, bandits)) if is_old else bandits


def todays_header(tape: Path) -> Event:
    """Those of 0.1.0 name no simulation. A fork's also holds the learners that played `earlier`."""
    header = read_header(tape)
    for run in () if "simulation" in header else (header, *header.get("earlier", ())):
        if "bandit" in run:
            run["bandit"] = _renamed(run["bandit"])
    return header


def _renamed(bandit: Any) -> Any:
    return bandit | {"kind": "discovery"} if isinstance(bandit, dict) and bandit.get("kind") == "default" else bandit
