"""Configs, sweeps, CSV files, statistics and reports."""

__all__ = [
    "audit",
    "dry_run",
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
