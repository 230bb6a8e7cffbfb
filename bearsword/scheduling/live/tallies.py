"""What each turn's candidates say of tokens and use, beside what `each-turn` would have shown of the same search."""

from collections.abc import Sequence

import numpy as np

from bearsword.bandits.arms import DEPTHS
from bearsword.bandits.candidates import CANDIDATE, Use
from bearsword.support.kernels import Array

SETS = ("shown", "top", "picked", "decoy", "unseen")
"""The top ten are `each-turn`'s. The unseen were picked by a learner that only looked on, and were not shown."""
TALLY = np.dtype(
    [
        ("searched", np.bool_),
        ("check", np.float32),
        *((f"{notes}_{count}", np.float32) for notes in SETS for count in ("tokens", "judged", "used")),
    ]
)


def tallies_of(candidates: Sequence[bytes | None], checks: Sequence[float]) -> Array:
    """A record of `TALLY` for each entry's `candidates` and `check`."""
    tallies, found = np.zeros(len(candidates), TALLY), np.frombuffer(b"".join(filter(None, candidates)), CANDIDATE)
    tallies["searched"], tallies["check"] = [one is not None for one in candidates], checks
    counts = np.array([len(one or b"") // CANDIDATE.itemsize for one in candidates], np.int64)
    turns = np.repeat(np.arange(len(counts)), counts)
    is_top = np.arange(len(found)) - (np.cumsum(counts) - counts)[turns] < DEPTHS[-1]
    sets = (
        found["shown"],
        is_top,
        found["picked"],
        found["decoy"] & ~found["picked"] & ~is_top,
        found["picked"] & ~found["shown"],
    )
    amounts = {"tokens": found["tokens"], "judged": found["use"] != Use.UNKNOWN, "used": found["use"] == Use.USED}
    for notes, members in zip(SETS, sets, strict=True):
        for count, amount in amounts.items():
            tallies[f"{notes}_{count}"] = np.bincount(turns, members * amount, len(counts))
    return tallies


def token_terms(tallies: Array, no_read_chances: Array) -> tuple[Array, Array]:
    """Each turn's term in the learner's tokens, and in `each-turn`'s. A search stands for turns that skipped one."""
    searching = np.where(tallies["searched"], np.nan_to_num(1 - no_read_chances, nan=1.0), 1.0)
    return tallies["shown_tokens"], tallies["top_tokens"] / np.maximum(searching, 1e-6)


def use_terms(tallies: Array) -> tuple[Array, Array]:
    """Each turn's term in the learner's use of notes, and in `each-turn`'s. The ratio of their sums is the share kept.

    Only a check turn shows both sets to the model, so it stands for all the turns that might have been one. Of those,
    its own share had the top ten in their prompt as well as the picks.
    """
    check = tallies["check"].astype(float)
    weights = np.divide(1.0, check, out=np.zeros(len(check)), where=check > 0)
    added = tallies["shown_used"] - tallies["decoy_used"] - tallies["picked_used"]
    return weights * (tallies["picked_used"] + check * added), weights * tallies["top_used"]
