"""LLM+P: a model writes PDDL, a solver plans, and a validator checks the plan."""

__all__ = ["solver", "tools"]
