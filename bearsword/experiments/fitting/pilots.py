"""A folder's tapes, sorted by the model and scenario that they are of."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.tape_format import Event, read_events, reading, tapes_in
from bearsword.experiments.config.released import todays_header
from bearsword.experiments.running.models.tape_index import digest_of
from bearsword.support.errors import UserError, suggest
from bearsword.tasks.protocol import Estimator, Scenario, Trial
from bearsword.tasks.registry import TASKS, task_named

_ANY_RUN: Event = {"seed": None, "bandit": {}, "fork": None, "earlier": None}


class Pilot(NamedTuple):
    """The runs of one model in one scenario."""

    scenario_name: str
    agent_name: str
    scenario: Scenario
    estimator: Estimator
    tapes: list[Path]

    def trials(self) -> list[Trial]:
        trials: list[Trial] = []
        for path in self.tapes:
            with reading(path):
                for trial in self.estimator.trials(read_events(path)):
                    if not 0 <= trial.success <= 1:
                        raise ValueError(f"a success of {trial.success}")
                    trials.append(trial)
        return trials


def pilots_in(folder: Path, bandits: Collection[str] = ()) -> list[Pilot]:
    """Settings tell pilots apart too, since a name may have been given to another model since."""
    if not folder.exists():
        raise UserError(f"There is no folder {folder}.")
    headers = {path: todays_header(path) for path in tapes_in(folder)}
    pilots: dict[str, Pilot] = {}
    runs: dict[str, dict[str, Path]] = defaultdict(dict)
    played = set()
    # Version 0.1.0 kept a tape for each length of a run. The longest comes last, and holds the others.
    for path in sorted(headers, key=lambda path: path.stat().st_size):
        if (header := headers[path]).get("task") not in list(TASKS):
            continue
        with reading(path):
            labels, scenario = header["labels"], task_named(header["task"])(**header["scenario"])
            played.add(labels["bandit"])
            if (not bandits or labels["bandit"] in bandits) and (estimator := scenario.estimator(header["agent"])):
                names = str(labels["scenario"]), str(labels["agent"])
                key = digest_of(header | _ANY_RUN | {"labels": names})
                pilots[key], runs[key][digest_of(header)] = Pilot(*names, scenario, estimator, []), path
    if played and (unknown := sorted(set(bandits) - played)):
        raise UserError(f"No tape in {folder} is of the bandit {unknown[0]!r}. {suggest(unknown[0], sorted(played))}")
    if played and not pilots:
        raise UserError(f"The tapes in {folder} are of a task that has no simulated agent, so there is nothing to fit.")
    if not pilots:
        raise UserError(f"No tape in {folder} is from a sweep. `bearsword run` with a model writes those.")
    order = sorted(pilots, key=lambda key: (pilots[key].scenario_name, pilots[key].agent_name, key))
    return [pilots[key]._replace(tapes=sorted(runs[key].values())) for key in order]
