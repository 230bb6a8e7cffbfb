"""A decision's candidates, as its entry keeps them: which were shown, and which of those its reply used."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

from bearsword.bandits.arms import DEPTHS, FORCED
from bearsword.bandits.candidates import CANDIDATE, MAX_CANDIDATES, Offer, Use
from bearsword.scheduling.live import metrics
from bearsword.scheduling.live.records import LEARNER, Entry
from bearsword.scheduling.live.store import SchedulerStore
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_READS: list[int] = FORCED[:, 0].tolist()
_DEPTH = {Offer.TOP: DEPTHS, Offer.CANDIDATES: (0, *[MAX_CANDIDATES] * 3), Offer.ALL: (0, None, None, None)}
"""How many notes to search for, by the count of reads."""


def depth_of(entry: Entry, policies: Sequence[Any]) -> int | None:
    return _DEPTH[Offer.CANDIDATES if entry.shadow else policies[entry.side].offer][_READS[entry.arm]]


def picked(
    entry: Entry, policies: Sequence[Any], candidates: Array, texts: Iterable[str] = (), text: str = ""
) -> tuple[bytes, bytes | None]:
    """Set `shown` and `picked` in the candidates. Return the entry's `record` and `shadow`, as the picks left them."""
    record, shadow, wanted = entry.record, entry.shadow, candidates.copy()
    if policies[entry.side].offer != Offer.CANDIDATES:
        candidates["shown"][: DEPTHS[_READS[entry.arm]]] = True
    elif len(candidates):
        record = policies[entry.side].pick(record, candidates, texts, text)
    if shadow and len(candidates):
        shadow, candidates["picked"] = policies[LEARNER].pick(shadow, wanted, (), ""), wanted["shown"]
    elif entry.check <= 0:
        candidates["picked"] = candidates["shown"]
    return record, shadow


def keep_pick(
    store: SchedulerStore, entry: Entry | None, candidates: Array, records: tuple[bytes, bytes | None]
) -> None:
    """Only a decision's first pick is logged."""
    if entry and entry.candidates is None:
        entry.candidates, (entry.record, entry.shadow) = candidates.tobytes(), records
        store.put_entry(entry)
        metrics.picked(entry)


def learn_use(store: SchedulerStore, entry: Entry, policies: Sequence[Any], flags: Sequence[Any]) -> None:
    candidates = _with_use(entry, flags)
    entry.candidates, entry.replied = candidates.tobytes(), True
    policy = policies[LEARNER if entry.shadow else entry.side]
    if policy.observes and len(candidates):
        policy.observe(entry.shadow or entry.record, candidates)
    store.put_entry(entry)
    metrics.replied(entry)


def shown_ranks(candidates: Array, seed: int) -> list[int]:
    """The best match first, but a decoy anywhere, since a model may favour notes by where they stand."""
    ranks: list[int] = (candidates["shown"] & ~candidates["decoy"]).nonzero()[0].tolist()
    if decoys := candidates["decoy"].nonzero()[0].tolist():
        random = Random(seed)
        for decoy in decoys:
            ranks.insert(random.randint(0, len(ranks)), decoy)
    return ranks


def _with_use(entry: Entry, flags: Sequence[Any]) -> Array:
    """Its candidates, given a flag for each note that `pick` returned."""
    candidates = np.frombuffer(bytearray(entry.candidates or b""), CANDIDATE)
    if len(flags) != len(ranks := shown_ranks(candidates, entry.number)):
        raise UserError(f"pick returned {len(ranks)} notes for this decision, but {len(flags)} were given.")
    if not all(flag is None or isinstance(flag, bool | np.bool_) for flag in flags):
        raise UserError(f"used has True, False or None for each note, not {flags!r:.80}.")
    candidates["use"][ranks] = [Use.UNKNOWN if flag is None else Use.USED if flag else Use.UNUSED for flag in flags]
    return candidates
