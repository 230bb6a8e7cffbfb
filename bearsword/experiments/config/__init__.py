"""From a YAML config to a plan."""

__all__ = ["plan", "reader", "released", "workflows"]
