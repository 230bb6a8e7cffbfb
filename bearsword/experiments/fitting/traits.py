"""A pilot's traits, as far as its trials reveal them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from bearsword.experiments.fitting.pilots import Pilot
from bearsword.experiments.scoring.likelihood import fit_chances
from bearsword.experiments.scoring.statistics import Interval
from bearsword.support.kernels import Array
from bearsword.tasks.protocol import Estimator, Trial

DIGITS = 4


class Trait(NamedTuple):
    value: float
    low: float | None
    high: float | None
    meaning: str
    unidentified: str = ""
    """Why the tapes cannot tell it, if so. It then has its default value and no interval."""


@dataclass(frozen=True)
class Fit:
    """One model in one scenario."""

    scenario: str
    agent: str
    traits: dict[str, Trait]
    keys: dict[str, Any]
    """An entry of a config's `scenarios`, in which the simulated agent has these traits."""
    runs: int
    trials: int
    basis: str
    """What was counted, in words."""
    remarks: list[str]

    @property
    def found_any(self) -> bool:
        return not all(trait.unidentified for trait in self.traits.values())


def fit_pilot(pilot: Pilot) -> Fit:
    estimator, scenario, every = pilot.estimator, pilot.scenario, pilot.trials()
    trials = [trial for trial in every if trial.condition is not None]
    defaults = {name: type(scenario).model_fields[name].default for name in estimator.meanings}
    traits = estimate(estimator, trials, defaults)
    values = {name: round(trait.value, DIGITS) for name, trait in traits.items()}
    keys = {"task": scenario.task_name} | scenario.entry() | {**estimator.settings} | values
    idle = scenario.model_copy(update=estimator.settings).idle_keys("scripted")
    keys = {key: value for key, value in keys.items() if key not in idle}
    basis = estimator.counted.format(trials=len(trials), units=len({trial.unit for trial in trials}))
    counts = Counter(trial.remark for trial in every if trial.remark)
    remarks = [f"{count:,} of {len(every):,} {remark}." for remark, count in counts.items()]
    remarks += filter(None, [estimator.caveat])
    return Fit(pilot.scenario_name, pilot.agent_name, traits, keys, len(pilot.tapes), len(trials), basis, remarks)


def estimate(estimator: Estimator, trials: list[Trial], defaults: Mapping[str, float]) -> dict[str, Trait]:
    reasons = dict.fromkeys(defaults, "the tapes hold nothing to judge yet")
    if trials:
        reasons = estimator.unidentified({trial.condition for trial in trials})
    found: dict[str, Interval] = {}
    while free := [name for name in defaults if name not in reasons]:
        found = _intervals(estimator, trials, defaults, free)
        if not (open_ended := [name for name in free if found[name].low == 0 and found[name].high == 1]):
            break
        reasons[open_ended[-1]] = "every value from 0 to 1 fits these tapes"
    return {
        name: Trait(defaults[name], None, None, meaning, reasons[name])
        if name in reasons
        else Trait(found[name].mean, found[name].low, found[name].high, meaning)
        for name, meaning in estimator.meanings.items()
    }


def _intervals(
    estimator: Estimator, trials: list[Trial], defaults: Mapping[str, float], free: list[str]
) -> dict[str, Interval]:
    conditions, condition_numbers = _numbered(trial.condition for trial in trials)
    _, unit_numbers = _numbered(trial.unit for trial in trials)

    def means(point: Array) -> Array:
        traits = SimpleNamespace(**{**defaults, **dict(zip(free, point.tolist(), strict=True))})
        return np.array([estimator.chance(traits, condition) for condition in conditions])

    successes = np.array([trial.success for trial in trials], float)
    return dict(zip(free, fit_chances(means, len(free), condition_numbers, unit_numbers, successes), strict=True))


def _numbered(values: Iterable[Hashable]) -> tuple[list[Hashable], Array]:
    """The different values, and the place of each value among them."""
    places: dict[Hashable, int] = {}
    numbers = np.array([places.setdefault(value, len(places)) for value in values])
    return list(places), numbers
