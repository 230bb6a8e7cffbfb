"""The columns of each CSV file. docs/results.md says what each means, and a test holds it to this list."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np

from bearsword.agents.llm.counts import Counts
from bearsword.experiments.config.plan import NAMES
from bearsword.experiments.scoring.recall import MEASURES, TOTALS
from bearsword.tasks.protocol import Scenario


def _with_interval(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


_MEASURES = ("goals", "reads", "writes", "regret")

COLUMNS: dict[str, tuple[str, ...]] = {
    "runs": (
        *(*NAMES, "kind", "seed", "status", "turns", "mean_reward", "final_reward"),
        *(*_MEASURES, "score", "final_score", "training_turns", "error"),
    ),
    "summary": (
        *(*NAMES, "rank", "runs", "failed", "turns", *_with_interval("mean_reward"), "final_reward"),
        *(*_MEASURES, *_with_interval("score"), "final_score", "goals_per_operation", "training_turns"),
        *("mean_reward_resolution", "score_resolution"),
    ),
    "curves": (*NAMES, "turn", *_with_interval("reward"), "read_rate", "write_rate", "goal_rate", "score_so_far"),
    "arms": (*NAMES, "arm", "share", "mean_reward"),
    "pairs": (
        *(*NAMES, "other_agent", "other_bandit", "seeds", *_with_interval("difference"), "p", "p_holm", "clear"),
        *("verdict", "detectable", "seeds_needed"),
    ),
    "references": ("scenario", "reference", "schedule", "reward", "reward_error", "final_reward", "best", "learnable"),
    "landscape": ("scenario", "read_rate", "write_rate", "reward"),
    "episodes": (*NAMES, "seed", "episode", "turns", "finished", "won", "reward", "reads", "writes"),
    "turns": (*NAMES, "seed", "turn", "episode", "arm", "probability", "reward"),
}

# A sweep writes these two only where a scenario counts its users.
USER_COLUMNS = (*NAMES, "user", *TOTALS)
RECALL_COLUMNS = (
    *(*NAMES, "kind", "unit", "units", "frontier", *(column for name in MEASURES for column in _with_interval(name))),
    *("baseline", *(column for name in MEASURES for column in _with_interval(f"relative_{name}"))),
)

LEARNED = "learned"
"""The last column of runs.csv, where a learner can say what it has learned."""

# Where a model plays, runs.csv has these too, and summary.csv has their means. docs/models.md says what each means.
MODEL_COLUMNS = (*(field.name for field in fields(Counts)), "tokens")


def task_columns(table: str, scenarios: Iterable[Scenario]) -> tuple[str, ...]:
    """What these scenarios' tasks add to `runs`, `episodes` or `turns`."""
    return tuple(dict.fromkeys(column for scenario in scenarios for column in _added(table, scenario)))


def _added(table: str, scenario: Scenario) -> Iterable[str]:
    info = np.zeros((0, scenario.info_size))
    if table == "turns":
        return ("reads", "writes", *scenario.turn_cells(info), *scenario.features) if scenario.features else ()
    return scenario.episode_counts(info) if table == "episodes" else scenario.run_cells(info.sum(axis=0))
