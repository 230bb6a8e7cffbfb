"""Learners, which know no task.

>>> learner = make("thompson", arms=12, seed=0, hold=50)
>>> learner.update(learner.select(), reward=0.3)
"""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bearsword.bandits.informed import Host, checked_costs
from bearsword.bandits.learner import Bandit, Made
from bearsword.bandits.progress import progress_of
from bearsword.bandits.registry import KINDS
from bearsword.bandits.saved import snapshot
from bearsword.bandits.spec import LearnerSpec, setting_names, shape_of
from bearsword.support.yamlfile import explaining

__all__ = [
    "KINDS",
    "Bandit",
    "arms",
    "candidates",
    "default",
    "discovery",
    "features",
    "informed",
    "kind",
    "learner",
    "load",
    "make",
    "own",
    "ppo",
    "progress",
    "registry",
    "rivals",
    "save",
    "saved",
    "scheduled",
    "schedules",
    "spec",
    "wrapping",
]


def make(
    kind: str | None,
    arms: int | tuple[int, ...] = 12,
    seed: int = 0,
    *,
    features: Iterable[str] | None = None,
    costs: Iterable[float] | None = None,
    **settings: Any,
) -> Made:
    """A learner with `select(context=None)`, `update(arm, reward, context=None)` and `end_episode()`.

    `kind` is one of `KINDS`, or `module:Class`. `arms` is a count, or a shape such as (4, 3). Every kind also takes
    `hold`, `arm_set`, `warm_start` and `frozen`. `features` names the numbers of a context; with twelve arms, they are
    Memory-v0's 14 by default. `costs` is the price of each arm, which rewards already include, for `default` to go by.
    """
    shape = shape_of(arms)
    host = Host(None if costs is None else checked_costs(costs, math.prod(shape)))
    return _spec(kind, settings).build(shape, seed, None if features is None else tuple(features), host)


def save(learner: Bandit, path: str | Path) -> None:
    """Write a built-in learner as JSON."""
    snapshot(learner).model_copy(update={"progress": progress_of(learner)}).write(Path(path))


def load(
    path: str | Path, arms: int | tuple[int, ...] | None = None, seed: int | None = None, *, frozen: bool | None = None
) -> Made:
    """The saved learner, which goes on exactly as it would have. `arms`, if given, must be those that it has.

    A `seed`, a change of `frozen`, or a file that holds only what was learned gives a warm start instead.
    """
    spec = _spec(None, {"warm_start": path, "frozen": frozen or False})
    assert spec.saved is not None
    shape, progress = shape_of(spec.saved.shape if arms is None else arms), spec.saved.progress
    if progress is not None and seed is None and frozen in (None, progress.frozen):
        return spec.resume(shape, progress)
    return spec.build(shape, 0 if seed is None else seed)


def _spec(kind: str | None, settings: dict[str, Any]) -> LearnerSpec:
    with explaining(settings, f"make({kind!r})", setting_names(kind)):
        return LearnerSpec.of(kind, **settings)
