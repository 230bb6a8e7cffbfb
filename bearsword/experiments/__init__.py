"""Configs, sweeps, CSV files, statistics and reports."""

__all__ = [
    "evaluation",
    "fitting",
    "model_tapes",
    "report",
    "research_runs",
    "results",
    "running",
    "sweep",
    "task_runs",
    "training",
]
