"""Learners, which know nothing of mazes.

>>> learner = make("thompson", arms=12, seed=0, hold=50)
>>> learner.update(learner.select(), reward=0.3)
"""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bearsword.bandits.learner import Bandit
from bearsword.bandits.registry import KINDS
from bearsword.bandits.saved import snapshot
from bearsword.bandits.spec import LearnerSpec, setting_names, shape_of
from bearsword.yamlfile import Document, explain

__all__ = ["KINDS", "Bandit", "load", "make", "save"]


def make(kind: str | None, arms: int | tuple[int, ...] = 12, seed: int = 0, **settings: Any) -> Bandit:
    """A learner with `select(context=None)`, `update(arm, reward)` and `end_episode()`.

    `kind` is one of `KINDS`, or `module:Class`. `arms` is a count, or a shape such as (4, 3). Every kind also takes
    `hold`, `arm_set`, `warm_start` and `frozen`.
    """
    try:
        return LearnerSpec.of(kind, **settings).build(shape_of(arms), seed)
    except ValidationError as error:
        raise explain(error, Document(settings, f"make({kind!r})", {}), setting_names(kind)) from None


def save(learner: Bandit, path: str | Path) -> None:
    """Write what a built-in learner has learned as JSON."""
    snapshot(learner).write(Path(path))


def load(path: str | Path, arms: int | tuple[int, ...] = 12, seed: int = 0, *, frozen: bool = False) -> Bandit:
    """A learner that starts from a saved one."""
    return make(None, arms, seed, warm_start=path, frozen=frozen)
