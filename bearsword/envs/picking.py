"""Conversation-v0 with `candidates=True`, where the agent sees what the search found and picks the notes to show."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, MultiDiscrete

from bearsword.bandits.arms import MAX_READS, Write
from bearsword.bandits.candidates import MAX_CANDIDATES, Candidate, Offer
from bearsword.scheduling.play import Play
from bearsword.support.kernels import Array

_COLUMNS = 4  # Whether there is a candidate, then its score, tokens and age.
_CHOICES = np.array([len(Write), *[2] * MAX_CANDIDATES])


def picking_spaces(features: Box) -> tuple[Dict, MultiDiscrete]:
    low, high = np.array([[0, -1, 0, 0], [1, *[np.finfo(np.float32).max] * 3]], np.float32)
    rows = np.ones((MAX_CANDIDATES, 1), np.float32)
    candidates = Box(rows * low, rows * high)
    return Dict({"features": features, "candidates": candidates}), MultiDiscrete(_CHOICES)


def with_candidates(features: Array, candidates: list[Candidate]) -> dict[str, Array]:
    table = np.zeros((MAX_CANDIDATES, _COLUMNS), np.float32)
    for one in candidates:
        table[one.rank] = 1, one.score, one.tokens, one.age
    return {"features": features, "candidates": table}


def show_picked(play: Play, action: Any) -> int:
    """Return the arm, which always reads, since the search has been made."""
    choices = np.asarray(action)
    if (
        choices.shape != _CHOICES.shape
        or choices.dtype.kind not in "iu"
        or ((choices < 0) | (choices >= _CHOICES)).any()
    ):
        raise ValueError(f"An action is a write from 0 to 2, then {MAX_CANDIDATES} of 0 or 1, not {action!r:.200}.")
    play.show(Offer.CANDIDATES, np.flatnonzero(choices[1:]).tolist())
    return len(Write) * MAX_READS + int(choices[0])
