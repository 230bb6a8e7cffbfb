"""From a pilot's tapes to a simulation of its model. Each task says what its tapes reveal; none is named here."""

__all__ = ["fit", "traits", "wording"]
