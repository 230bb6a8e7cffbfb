"""Playing a plan's runs on threads, processes or a cluster."""

__all__ = ["jobs", "models", "solo_runs", "workers"]
