"""Searches and forgetting in one namespace of a large store file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase

import numpy as np

from bearsword.memory.embedders import Vectors
from bearsword.memory.forgetting import forget
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from benchmarks.timing import seconds

NAMESPACES, NOTES_EACH, TARGET_MS = 10, 10_000, 20
QUERIES = ("bear", "the", "熊", "up", "(2,3)", '"the bear"', "(bear OR sword) AND (熊 OR up) OR bear's")
SENTENCE = "Where is the sword that the bear is up to?"


def random_vectors(texts: Sequence[str]) -> Vectors:
    """As long as the local model's. The time to embed is not in the figures."""
    return np.random.default_rng(len(texts)).standard_normal((len(texts), 384), dtype=np.float32)


def fill(store: NoteStore) -> None:
    """Notes of 80 words. The namespaces take turns, as their users would."""
    rng = Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20_000)]
    words += ["bear", "bear's", "sword", "熊", "up"] * 100 + ["the", "is"] * 800
    users = [store, *(store.sibling(f"user {number}") for number in range(1, NAMESPACES))]
    with store.transaction():
        for number in range(NOTES_EACH):
            for user in users:
                text = " ".join(rng.choices(words, k=80))
                user.new(f"Note {number}", f"{text} ({number % 15}, {number % 13})\nkeyword: {rng.choice(words)}")


def measure() -> Iterator[str]:
    """Each search follows a change, so the index's upkeep is in the figure."""
    with tempfile.TemporaryDirectory() as folder, closing(NoteStore(Path(folder, "notes.db"))) as store:
        fill(store)
        search = Searcher(store, random_vectors)
        yield f"{NOTES_EACH:,} notes in a file of {NAMESPACES * NOTES_EACH:,} (target: {TARGET_MS} ms a search)"
        yield f"  the first search builds the index in {seconds(search.words, 'a'):.1f} s"
        searches = [(search.words, query) for query in QUERIES]
        searches += [(search.semantic, "a bear"), (search.keywords, "a bear")]
        searches += [(search.ranked, SENTENCE, 10, by) for by in ("words", "both")]
        for find, *arguments in searches:
            times = []
            for _ in range(15):
                store.append(1000, "more")
                times.append(seconds(find, *arguments))
            yield f"  {find.__name__} {' '.join(map(str, arguments))}: {median(times) * 1000:.1f} ms"
        times = [store.delete(number) and seconds(search.words, "bear") for number in range(1001, 1016)]
        yield f"  words bear, after a deletion: {median(times) * 1000:.1f} ms"
        megabytes = Path(folder, "notes.db").stat().st_size / 1e6
        yield f"  forgetting a note, in {megabytes:.0f} MB: {seconds(forget, store, 1000):.1f} s"
