"""Playing a plan's runs on threads, processes or a cluster."""

__all__ = ["compiling", "jobs", "models", "solo_runs", "workers"]
