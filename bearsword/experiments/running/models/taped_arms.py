"""Turns that an earlier `default` chose. Today's would choose otherwise, so a replay takes their arms from the tape."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bearsword.agents.llm.tape_format import read_events, reading
from bearsword.bandits.arms import ARM_COUNT, checked_choice
from bearsword.bandits.informed import Policy, Turn
from bearsword.experiments.config.released import todays_header

DEFAULT_VERSION = 2
"""A tape's header holds it. Release 0.2.0 had the first, and wrote none."""


def taped_arms(path: Path) -> list[int | None]:
    """The arms that a run must take from its tape. The last is None if the tape ends within a turn."""
    header, arms, is_open = todays_header(path), list[int | None](), False
    with reading(path):
        kinds = [run.get("bandit", {}).get("kind") for run in (header, *header.get("earlier", ()))]
        is_old = header.get("default") != DEFAULT_VERSION
        if "default" not in kinds or not (is_old or header.get("taped_turns")):
            return []
        for event in read_events(path):
            is_open = event["type"] != "turn"
            arms += [] if is_open else [checked_choice(event.get("arm", 0), ARM_COUNT)]  # A workflow has none.
        return [*arms, *[None] * is_open] if is_old else arms[: header["taped_turns"]]


class Following:
    """A learner that is overruled for as long as there are arms. It learns from those turns, and then decides."""

    def __init__(self, policy: Policy, arms: Sequence[int]) -> None:
        self._policy, self._arms = policy, iter(arms)

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        arm, record = self._policy.decide(turn)
        arm = next(self._arms, arm)
        return arm, self._policy.overruled(record, arm)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._policy, name)
