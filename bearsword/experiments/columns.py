"""The columns of each CSV file. docs/results.md says what each means, and a test holds it to this list."""

from dataclasses import fields

from bearsword.agents.llm.counts import Counts
from bearsword.features import FEATURE_NAMES

NAMES = ("scenario", "agent", "bandit")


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
    ),
    "curves": (*NAMES, "turn", *_with_interval("reward"), "read_rate", "write_rate", "goal_rate", "score_so_far"),
    "arms": (*NAMES, "arm", "share", "mean_reward"),
    "pairs": (*NAMES, "other_agent", "other_bandit", "seeds", *_with_interval("difference"), "p", "p_holm", "clear"),
    "references": ("scenario", "reference", "schedule", "reward", "reward_error", "final_reward", "best", "learnable"),
    "landscape": ("scenario", "read_rate", "write_rate", "reward"),
    "episodes": (
        *NAMES,
        "seed",
        "episode",
        "turns",
        "finished",
        "won",
        "reward",
        "reads",
        "writes",
        "blocked",
        "deaths",
    ),
    "turns": (
        *(*NAMES, "seed", "turn", "episode", "arm", "probability", "reward"),
        *("reads", "writes", "x", "y", "outcome", *FEATURE_NAMES),
    ),
}

# Where a model plays, runs.csv has these too, and summary.csv has their means. docs/models.md says what each means.
MODEL_COLUMNS = (*(field.name for field in fields(Counts)), "tokens")
