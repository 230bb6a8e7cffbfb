"""Gymnasium environments, single and vector, and their rewards."""

__all__ = ["base", "maze_env", "memory_vector", "sb3", "text_env"]
