import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory import embedders
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.byte_vectors import ByteVectors
from bearsword.memory.structured.triple_tools import TripleTools
from bearsword.memory.structured.triples import Triples
from bearsword.memory.vectors import unit
from bearsword.support.errors import UserError
from bearsword.tools import Toolbox, ToolError
from tests.memory.models import available

PARTY = [("user", "has friend", "Tove"), ("Tove", "likes", "pizza"), ("pizza", "holds", "gluten")]


def triples_of(facts=(), path=None, namespace="default", embedder=embedders.hashed):
    store = NoteStore(path, namespace=namespace)
    triples = Triples(store, Searcher(store, embedder))
    for fact in facts:
        triples.add(*fact)
    return triples


def objects(found):
    return [triple.object for triple in found]


def test_a_triple_keeps_its_source_and_is_saved_once():
    store = NoteStore()
    triples, note = Triples(store), store.new("Party", "Tove likes pizza.")
    first = triples.add(" Tove ", "likes", "pizza\n", note=note.name, turn="chat 1, turn 4")
    assert str(first) == "[triple:1] Tove | likes | pizza (from memory:1000, chat 1, turn 4)"
    assert triples.add("Tove", "likes", "pizza", turn="later") == first == triples.get("[triple:1]")
    assert triples.add("Tove", "likes", "Pizza").id == 2


def test_an_entity_is_found_on_either_side_in_any_spelling_and_over_two_hops():
    triples = triples_of([*PARTY, ("Søren_Berg", "knows", "C++"), ("Ann", "knows", "C")])
    assert objects(triples.about("TOVE")) == ["pizza", "Tove"]
    assert objects(triples.about("user", hops=2)) == ["Tove", "pizza"]
    assert objects(triples.about("søren berg", hops=2)) == ["C++"]


def test_a_crowded_entity_does_not_hide_the_others_of_a_second_hop():
    triples = triples_of([*PARTY, *(("user", "owns", f"book {number}") for number in range(60))])
    assert "gluten" in objects(triples.about("Tove", hops=2, count=4))


@pytest.mark.parametrize("by", ["words", "both"])
def test_a_recall_brings_the_fact_that_shares_no_word_with_the_question(by):
    triples = triples_of([*PARTY, *(("user", "owns", f"book {number}") for number in range(200))])
    question = "What should I bring to my friend's party?"
    assert "pizza" not in objects(triples.search(question, 3, by))
    assert objects(triples.recall(question, 3, by))[:2] == ["Tove", "pizza"]


@pytest.mark.slow
def test_meaning_finds_what_words_cannot():
    facts = [("Tove", "is allergic to", "peanuts"), ("Tove", "drives", "a van"), ("Ann", "plays", "cello")]
    triples = triples_of(facts, embedder=available("local"))
    assert triples.search("musical instrument", 1) == []
    assert objects(triples.search("musical instrument", 1, "meaning")) == ["cello"]
    assert objects(triples.search("dangerous food", 1, "meaning")) == ["peanuts"]


@pytest.mark.parametrize("by", ["words", "meaning", "both"])
def test_a_replaced_fact_is_only_in_the_history_whoever_replaced_it(by, tmp_path):
    reader = triples_of([("Tove", "lives in", "York")], tmp_path / "notes.db")
    assert objects(reader.search("Tove lives in York", 1, by)) == ["York"]
    triples_of(path=tmp_path / "notes.db").add("Tove", "lives in", "Leeds", replaces="triple:1")
    assert objects(reader.search("Tove lives in York", 1, by)) == objects(reader.about("Tove")) == ["Leeds"]
    assert [(one.object, one.replaced_by) for one in reader.history("Tove")] == [("York", 2), ("Leeds", None)]
    assert reader.add("Tove", "lives in", "York", replaces=2).id == 3


def test_the_tool_points_to_what_a_fact_may_have_outdated():
    triples = triples_of([("Tove", "lives in", "York")])
    save = Toolbox(TripleTools(triples, turn=lambda: "turn 9").tools())["memory_triple_new"]
    moved = {"subject": "Tove", "predicate": "lives in", "object": "Leeds"}
    assert "[triple:1] Tove | lives in | York" in save.call(moved)
    assert save.call(moved | {"replaces": 1}) == "Saved [triple:2]."
    assert list(map(str, triples.about("tove"))) == ["[triple:2] Tove | lives in | Leeds (from turn 9)"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"subject": " \n"}, "subject is empty"),
        ({"object": "x" * 201}, "200 characters at most"),
        ({"object": 7}, "must be text"),
        ({"note": 1000}, "no note memory:1000"),
        ({"replaces": [2, 9]}, "no triple:9"),
        ({"replaces": "memory:2"}, "not a triple's id"),
        ({"replaces": 1}, "has been replaced by triple:2"),
    ],
)
def test_a_refused_triple_changes_nothing(change, cause):
    triples = triples_of([("a", "is", "b")])
    triples.add("a", "is", "c", replaces=1)
    before = triples.all()
    with pytest.raises(ToolError, match=cause):
        triples.add(**{"subject": "a", "predicate": "is", "object": "d"} | change)
    assert triples.all() == before


def test_a_bad_search_is_refused():
    for search in (lambda t: t.about("a", 3), lambda t: t.search("a", -1), lambda t: t.recall("a", by="smell")):
        with pytest.raises(UserError):
            search(triples_of())


def test_nothing_crosses_a_namespace(tmp_path):
    ann = triples_of(PARTY, tmp_path / "notes.db", "ann")
    bob = triples_of([("Tove", "owes", "money")], tmp_path / "notes.db", "bob")
    for found in (bob.all(), bob.about("Tove", 2), bob.history("Tove"), bob.recall("Tove pizza", by="both")):
        assert objects(found) == ["money"]
    with pytest.raises(ToolError, match="no triple:2"):
        bob.add("a", "b", "c", replaces=2)
    bob.add("a", "b", "c", replaces=1)
    assert len(ann.about("Tove")) == 2


def test_an_index_starts_again_with_its_store():
    store = NoteStore()
    triples, empty = Triples(store), store.snapshot()
    triples.add("Tove", "likes", "pizza")
    assert triples.search("pizza")
    store.restore(empty)
    triples.add("Ann", "likes", "soup")
    assert (triples.search("pizza"), objects(triples.search("soup"))) == ([], ["soup"])


WORDS = st.sampled_from(["ann", "bob", "熊", "50%", "'; --", "a\ud800"])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(WORDS, WORDS, st.integers(0, 3), st.sampled_from(["words", "meaning", "both"])), max_size=12))
def test_searches_give_just_the_current_triples_after_any_changes(changes):
    triples = triples_of()
    for subject, other, replaced, by in changes:
        current = [one.id for one in triples.all() if not one.replaced_by]
        new = triples.add(subject, "knows", other, replaces=current[:replaced])
        expected = {new.id, *current[replaced:]}
        assert {one.id for one in triples.search("knows", len(expected), by)} == expected
        assert new in triples.about(subject) and {one.id for one in triples.about(other, 2)} <= expected


def test_bytes_rank_as_exact_cosines_do_to_within_their_rounding():
    vectors = unit(np.random.default_rng(0).standard_normal((2000, 384), dtype=np.float32))
    table = ByteVectors()
    table.add(range(500), vectors[:500])
    table.add(range(500, 2000), vectors[500:])
    for query in vectors[:20]:
        cosines = vectors @ query
        assert np.abs(cosines[table.nearest(query, 50)] - np.sort(cosines)[:-51:-1]).max() < 0.002
    table.discard(0)
    assert sorted(table.nearest(vectors[0], 5000)) == list(range(1, 2000))
