"""Searches of 100,000 triples in a file."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase

import numpy as np

from bearsword.memory.embedders import Vectors
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.triples import Triples

TRIPLES = 100_000
TARGET_MS = 20
PREDICATES = (
    "likes",
    "is a friend of",
    "lives in",
    "works at",
    "is allergic to",
    "was born in",
    "owns",
    "wants to see",
)


def random_vectors(texts: Sequence[str]) -> Vectors:
    """As long as the local model's. The time to embed is not in the figures."""
    return np.random.default_rng(len(texts[0])).standard_normal((len(texts), 384), dtype=np.float32)


def measure(clock: Callable[[], float] = time.perf_counter) -> Iterator[str]:
    """A third of the triples are about `user`. Each search follows a replacement, so upkeep is in its figure."""

    def seconds(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    rng = Random(0)
    names = ["".join(rng.choices(ascii_lowercase, k=rng.randint(4, 9))) for _ in range(30_000)]
    zipf = list(accumulate(1 / place for place in range(1, len(names) + 1)))
    with tempfile.TemporaryDirectory() as folder:
        store = NoteStore(Path(folder) / "notes.db")
        triples = Triples(store, Searcher(store, random_vectors))
        with store.transaction():
            last = triples.add("user", "lives in", "York")
            while (number := last.id) < TRIPLES:
                subject = rng.choices(names, cum_weights=zipf)[0] if number % 3 else "user"
                last = triples.add(subject, rng.choice(PREDICATES), " ".join(rng.choices(names, k=1 + number % 2)))
        question = f"What does the user want to bring to a friend of {names[20]}, who lives in {names[900]}?"
        yield f"{last.id:,} triples: the first search builds the index in {seconds(partial(triples.search, 'a')):.1f} s"
        triples.search(question, by="meaning")
        triples = Triples(store, Searcher(store, random_vectors))
        yield f"  or, with the saved vectors, in {seconds(partial(triples.search, 'a', by='both')):.1f} s"
        searches = {
            "about user": partial(triples.about, "user"),
            "about user, 2 hops": partial(triples.about, "user", 2),
            "about another, 2 hops": partial(triples.about, names[20], 2),
            "history of user": partial(triples.history, "user"),
        }
        for by in ("words", "meaning", "both"):
            searches[f"search by {by}"] = partial(triples.search, question, by=by)
            searches[f"recall by {by}"] = partial(triples.recall, question, by=by)
        for name, search in searches.items():
            times = []
            for _ in range(15):
                last = triples.add("user", "lives in", rng.choice(names), replaces=last.id)
                times.append(1000 * seconds(search))
            verdict = "met" if median(times) < TARGET_MS else "MISSED"
            yield f"  {name}: {median(times):.1f} ms (target {TARGET_MS}: {verdict})"
        store.close()
