"""The notes written so far in each open store, and the note store's ranked search over them, as kernels.

A note is known by its number, which within a store is the order of writing. Stores share no term, so a search by words
visits only the notes of its own store that share a term with it.
"""

from typing import NamedTuple

import numpy as np

from bearsword.bandits.candidates import MAX_CANDIDATES
from bearsword.memory.ranking import FUSION_DEPTH, fusion_score, rarity, term_score
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.conversation.corpus import NO_TEXT, Corpus

STORE = record(
    by_words=np.bool_,
    by_meaning=np.bool_,
    first=np.int64,  # The number of its first note.
    notes=np.int64,
    indexed=np.int64,  # How many of them have their postings. The rest get theirs when a search needs them.
    length=np.int64,  # In terms.
    first_item=np.int64,  # Of the user for whom its postings have their room.
    first_row=np.int64,
    rows=np.int64,
)
_HOLDERS = record(start=np.int32, count=np.int32)
_POSTING = record(note=np.int32, mentions=np.int32, length=np.int32)
_RANKED = record(note=np.int64, score=np.float64)
_SEARCH = record(notes=np.int64, depth=np.int64, found=np.int64, ranking=(_RANKED, (MAX_CANDIDATES,)))


class NoteIndex(NamedTuple):
    stores: Array
    items: Array
    """Each note's item."""
    holders: Array
    """For each term, its part of `postings`."""
    postings: Array
    columns: Array
    """A column for each passage of a note, so that a search by meaning takes many notes in one instruction."""
    owners: Array
    cosines: Array
    scores: Array
    """Zero between searches."""
    scored: Array
    rankings: Array
    """Room for a search's result, and for the two rankings that it may fuse."""
    searches: Array
    """Empty, or the last search by words for each text."""


def new_index(corpus: Corpus, by: str, stores: int = 1, *, keeps_searches: bool = False) -> NoteIndex:
    """With room for all that the largest group of `stores` users could save.

    With `keeps_searches`, runs share their searches. Every run must then write each store's notes in the same order.
    """
    starts, texts = corpus.users["items"]["start"][::stores], corpus.texts[corpus.items["note"]]

    def most(sizes: Array) -> int:
        return int(np.add.reduceat(sizes, starts, dtype=np.int64).max())

    notes = most(corpus.items["note"] != NO_TEXT)
    postings, rows = (most(texts[part]["end"] - texts[part]["start"]) for part in ("terms", "vectors"))
    return NoteIndex(
        np.array([(by != "meaning", by != "words", 0, 0, 0, 0, -1, 0, 0)] * stores, STORE),
        np.zeros(notes, np.int32),
        np.zeros(corpus.terms["term"].max(initial=0) + 1, _HOLDERS),
        np.zeros(postings, _POSTING),
        np.zeros((corpus.vectors.shape[1], rows), np.float32),
        np.zeros(rows, np.int32),
        np.zeros(rows, np.float32),
        np.zeros(notes),
        np.zeros(notes + 1, np.int32),
        np.zeros((3, FUSION_DEPTH), _RANKED),
        np.zeros(len(corpus.texts) * keeps_searches, _SEARCH),
    )


@kernel
def clear(index: NoteIndex, corpus: Corpus, users: Array) -> None:
    """Give each of these users an empty store, and each term room for every note of theirs that holds it."""
    for store in index.stores:
        for note in range(store.first, store.first + store.indexed):
            terms = corpus.texts[corpus.items[index.items[note]].note].terms
            for place in range(terms.start, terms.end):
                index.holders[corpus.terms[place].term].count = 0
        store.notes = store.indexed = store.length = store.rows = 0
    if index.stores[0].first_item == users[0]["items"].start:
        return
    index.stores[0].first_item = users[0]["items"].start
    notes = rows = next_start = 0
    for user in range(len(users)):
        index.stores[user].first, index.stores[user].first_row = notes, rows
        for item in range(users[user]["items"].start, users[user]["items"].end):
            vectors = corpus.texts[corpus.items[item].note].vectors
            notes, rows = notes + (corpus.items[item].note != NO_TEXT), rows + vectors.end - vectors.start
    for placing in (False, True):
        for item in range(users[0]["items"].start, users[-1]["items"].end):
            terms = corpus.texts[corpus.items[item].note].terms
            for place in range(terms.start, terms.end):
                holders = index.holders[corpus.terms[place].term]
                if not placing:
                    holders.count += 1
                elif holders.count:
                    holders.start, next_start, holders.count = next_start, next_start + holders.count, 0


@inline
def add_note(index: NoteIndex, store: Record, corpus: Corpus, item: int) -> None:
    note, text = store.first + store.notes, corpus.texts[corpus.items[item].note]
    index.items[note] = item
    for row in range(text.vectors.start, text.vectors.end):
        for dimension in range(len(index.columns)):
            index.columns[dimension, store.first_row + store.rows] = corpus.vectors[row, dimension]
        index.owners[store.first_row + store.rows] = note
        store.rows += 1
    store.notes += 1
    store.length += text.length


@inline
def search(index: NoteIndex, store: Record, corpus: Corpus, query: Record, ranking: Array) -> int:
    """Fill `ranking` with the best notes, best first, and return how many there are. `query` is this store's user's."""
    keeps = not store.by_meaning and len(index.searches) > 0 and len(ranking) <= MAX_CANDIDATES
    if keeps and index.searches[query.number].notes == store.notes:
        kept = index.searches[query.number]
        if kept.depth >= len(ranking):
            return _copy_ranking(kept.ranking[: kept.found], ranking)
    fuses, by_words, by_meaning = store.by_words and store.by_meaning, 0, 0
    if store.by_words:
        by_words = _by_words(index, store, corpus, query, index.rankings[1] if fuses else ranking)
    if store.by_meaning:
        by_meaning = _by_meaning(index, store, corpus, query, index.rankings[2] if fuses else ranking)
    if keeps:
        kept = index.searches[query.number]
        kept.notes, kept.depth = store.notes, len(ranking)
        kept.found = _copy_ranking(ranking[:by_words], kept.ranking[:])
    if not fuses:
        return by_words + by_meaning
    sizes, count = (by_words, by_meaning), 0
    for part in range(len(sizes)):
        for place in range(sizes[part]):
            count = _add_score(index, count, index.rankings[1 + part, place].note, fusion_score(place))
    return _best(index.scores, index.scored[:count], ranking)


@inline
def store_score(store: Record, score: float) -> float:
    """A ranking's score, as the note store gives it."""
    return score if store.by_words else (score - 2e4) / 1e4


@inline
def _copy_ranking(source: Array, target: Array) -> int:
    """Return how many notes fit."""
    count = min(len(source), len(target))
    for place in range(count):
        target[place].note, target[place].score = source[place].note, source[place].score
    return count


@inline
def _add_postings(index: NoteIndex, store: Record, corpus: Corpus) -> None:
    for note in range(store.first + store.indexed, store.first + store.notes):
        text = corpus.texts[corpus.items[index.items[note]].note]
        for place in range(text.terms.start, text.terms.end):
            holders = index.holders[corpus.terms[place].term]
            posting = index.postings[holders.start + holders.count]
            posting.note, posting.mentions, posting.length = note, corpus.terms[place].mentions, text.length
            holders.count += 1
    store.indexed = store.notes


@inline
def _by_words(index: NoteIndex, store: Record, corpus: Corpus, query: Record, ranking: Array) -> int:
    _add_postings(index, store, corpus)
    count = 0
    for place in range(query.terms.start, query.terms.end):
        holders = index.holders[corpus.terms[place].term]
        if holders.count:
            weight, mean_length = rarity(store.notes, holders.count), store.length / store.notes
            for at in range(holders.start, holders.start + holders.count):
                posting = index.postings[np.uint64(at)]
                score = term_score(weight, posting.mentions, posting.length, mean_length)
                count = _add_score(index, count, posting.note, score)
    return _best(index.scores, index.scored[:count], ranking)


@inline
def _by_meaning(index: NoteIndex, store: Record, corpus: Corpus, query: Record, ranking: Array) -> int:
    rows, cosines = store.rows, index.cosines
    for row in range(rows):
        cosines[row] = 0.0
    for dimension in range(len(index.columns)):
        column, value = index.columns[dimension, store.first_row :], corpus.vectors[query.vectors.start, dimension]
        for row in range(rows if value else 0):
            cosines[np.uint64(row)] += column[np.uint64(row)] * value
    for row in range(rows):
        # Rounded as the store rounds it, and raised above the 0 that stands for no score.
        note, score = index.owners[store.first_row + row], np.rint(cosines[row] * np.float32(1e4)) + 2e4
        index.scores[note], index.scored[note - store.first] = max(index.scores[note], score), note
    return _best(index.scores, index.scored[: store.notes], ranking)


@inline
def _add_score(index: NoteIndex, count: int, note: int, score: float) -> int:
    """Return how many notes now have a score."""
    before = index.scores[np.uint64(note)]
    index.scores[np.uint64(note)], index.scored[np.uint64(count)] = before + score, note
    return count + int(before == 0.0)


@kernel
def _best(scores: Array, scored: Array, ranking: Array) -> int:
    """Fill `ranking` from the notes that have a score, the newer of equals first, and put the scores back to zero."""
    size = 0
    for at in range(len(scored)):
        note = scored[at]
        score, scores[np.uint64(note)] = scores[np.uint64(note)], 0.0
        place = size
        while place and (score, note) > (ranking[place - 1].score, ranking[place - 1].note):
            if place < len(ranking):
                ranking[place].note, ranking[place].score = ranking[place - 1].note, ranking[place - 1].score
            place -= 1
        if place < len(ranking):
            ranking[place].note, ranking[place].score = note, score
            size = min(size + 1, len(ranking))
    return size
