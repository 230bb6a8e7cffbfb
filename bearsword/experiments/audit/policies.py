"""The policies that an audit compares, from the simplest, with the settings that it tries for each."""

from itertools import product
from typing import Any, NamedTuple

from bearsword.bandits.spec import LearnerSpec

BASELINE, LEARNER = "each-turn", "default"


class Policy(NamedTuple):
    name: str
    entry: dict[str, Any]
    """As a config or a Scheduler takes it."""

    @property
    def spec(self) -> LearnerSpec:
        return LearnerSpec.of(**self.entry)

    @property
    def settings(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.entry.items() if key not in ("kind", "batch"))


def _rivals(name: str, kind: str, **grid: tuple[Any, ...]) -> list[Policy]:
    """Each writes once a conversation, which saves the same text in the fewest calls."""
    settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [Policy(name, {"kind": kind, **keys, "batch": "conversation"}) for keys in settings]


def _thresholds(name: str, **more: tuple[Any, ...]) -> list[Policy]:
    by_share = _rivals(name, "threshold", relative=(0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9), **more)
    return by_share + _rivals(name, "threshold", score=(1, 2, 3, 4.5, 7, 10, 14, 20, 30), **more)


FAMILIES = (
    [Policy(BASELINE, {"kind": BASELINE})],
    _rivals("top-k", "top-k", depth=(10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 20, 30)),
    _rivals("first-turn", "first-turn", turns=(1, 2, 3)),
    _rivals("full-context", "full-context"),
    _rivals("keywords", "keywords"),
    _thresholds("threshold"),
    _thresholds("threshold+recency", recency=(0.25, 0.5)),
)
"""One of each is reported: the first, where the logs give nothing to choose by."""
