"""The index of pending notes, which is kept from one turn to the next."""

import gc
import weakref
from random import Random

import pytest

from bearsword.integrations import pending
from bearsword.integrations.pending import KEPT_CHARACTERS, KEPT_USERS, PendingSearch
from bearsword.memory.ranking import Bm25
from tests.integrations.doubles import say

WORDS = ["Haus", "Häuser", "Katze", "Katzen", "the", "bees", "bee", "собака", "собаки", "tea"]


@pytest.fixture
def indexes(monkeypatch):
    """Those that are made: a weak reference to each."""
    made = []

    def watched():
        made.append(weakref.ref(index := Bm25()))
        return index

    monkeypatch.setattr(pending, "Bm25", watched)
    return made


def alive(indexes):
    gc.collect()
    return sum(index() is not None for index in indexes)


def test_a_kept_index_ranks_as_a_new_one_however_the_notes_change():
    chance, search, notes = Random(0), PendingSearch(), {"ann": [], "bob": []}

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 4)))

    for _ in range(300):
        name = chance.choice(list(notes))
        old = notes[name]
        notes[name] = [*chance.choice([old, old, old, old, old[1:], old[:-1], old[:-2], []]), text()]
        queries, fresh = (text(), chance.choice(["", text()])), Bm25()
        for place, note in enumerate(notes[name]):
            fresh.add(place, note)
        expected = [place for query in queries for place in fresh.best(query, len(notes[name]))]
        assert search.matches(name, notes[name], queries) == expected


def test_turns_with_no_history_find_pending_notes_in_one_index_that_forgetting_drops(memory, scheduler, indexes):
    scheduler.steps += [(3, 0)] * 4
    for text in ("Meine Katzen heißen Minka und Moritz", "Ich trinke grünen Tee", "Wir wohnen in Köln"):
        say(memory, [], text)
    asked = say(memory, [], "Welches Futter braucht eine Katze im Winter?")
    assert asked.notes[0] == "Meine Katzen heißen Minka und Moritz"
    assert len(indexes) == alive(indexes) == 1
    memory.forget(user="ann")
    assert alive(indexes) == 0


def test_only_so_many_indexes_are_kept_and_no_long_one(indexes):
    search = PendingSearch()
    assert search.matches("ann", ["tea " * KEPT_CHARACTERS], ["tea"]) == [0] and alive(indexes) == 0
    for number in range(2 * KEPT_USERS):
        search.matches(str(number), ["the tea"], ["the tea"])
    assert alive(indexes) == KEPT_USERS
