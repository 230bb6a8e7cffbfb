import json
from pathlib import Path
from statistics import fmean

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory import embedders
from bearsword.memory.ranking import fuse, rarity, term_score, terms
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from tests.memory.models import available

LOCOMO = Path(__file__).parents[3] / "shared/data/locomo/locomo10.json"
DEPTHS = (5, 10, 25, 50)


def searcher(*texts, embedder=embedders.hashed):
    store = NoteStore()
    for text in texts:
        store.new("", text)
    return store, Searcher(store, embedder)


def places(hits):
    return [hit.note.id - 1000 for hit in hits]


def test_bm25_by_hand():
    """One text in two holds the term: twice, in 4 terms against a mean of 2."""
    assert term_score(rarity(2, 1), 2, 4, 2.0) == pytest.approx(np.log(2) * 4.4 / (2 + 1.2 * 1.75))


@pytest.mark.parametrize("by", ["words", "meaning", "both"])
def test_a_sentence_has_no_syntax_and_ties_go_to_the_newer_note(by):
    _, search = searcher("Tove wants tea", "It is wet", "Tove wants tea", "出口に熊がいる")
    assert places(search.ranked('What (if anything AND "does Tove want?', 2, by)) == [2, 0]
    assert places(search.ranked("熊はどこ？", 1, by)) == [3]
    assert search.ranked("Tove", 0, by) == searcher()[1].ranked("Tove", 5, by) == []


def test_words_need_a_shared_term_and_no_embedder():
    _, search = searcher("She painted cafés", "It is wet", embedder=lambda texts: pytest.fail("embedded"))
    assert places(search.ranked("cafe paintings", 5)) == [0] and search.ranked("?!", 5) == []


def test_scores_come_with_the_hits_of_a_search_by_words():
    _, search = searcher("tea tea for two", "It is", "wet day", "tea time")
    hits, scores = zip(*search.scored("tea"), strict=True)
    assert list(hits) == search.ranked("tea")
    assert scores == (term_score(rarity(4, 2), 2, 4, 2.5), term_score(rarity(4, 2), 1, 2, 2.5))


@pytest.mark.parametrize(("count", "by"), [(1, "spelling"), (-1, "words")])
def test_bad_arguments_are_named(count, by):
    with pytest.raises(UserError, match="but got"):
        searcher()[1].ranked("a", count, by)


@numba.njit
def compiled_scores(mentions, lengths):
    """As a simulation would: `mentions` has a row for each of the query's terms, and a column for each note."""
    scores = np.zeros(len(lengths))
    for term in range(len(mentions)):
        holders = 0
        for note in range(len(lengths)):
            holders += mentions[term, note] > 0
        for note in range(len(lengths)):
            if mentions[term, note]:
                weight, mean = rarity(len(lengths), holders), lengths.sum() / len(lengths)
                scores[note] += term_score(weight, mentions[term, note], lengths[note], mean)
    return scores


sentences = st.lists(st.sampled_from(["ant", "ants", "bee", "cow", "the", "熊"]), min_size=1, max_size=6).map(" ".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["new", "new", "update", "delete"]), sentences), max_size=12), sentences)
def test_a_kernel_and_a_new_index_rank_as_one_that_followed_each_change(changes, query):
    store, search = searcher()
    for verb, text in changes:
        target = store.ids()[:1]
        if verb == "new" or not target:
            store.new("", text)
        else:
            store.update(*target, text * 60) if verb == "update" else store.delete(*target)
        ranked = {by: places(search.ranked(query, 20, by)) for by in ("words", "meaning", "both")}
        assert ranked["meaning"] == places(Searcher(store, embedders.hashed).ranked(query, 20, "meaning"))
        assert ranked["both"] == fuse([ranked["words"], ranked["meaning"]], 20)
        held = [terms(note.text) for note in store]
        mentions = np.array([[words.count(term) for words in held] for term in dict.fromkeys(terms(query))], np.int64)
        scores = compiled_scores(mentions, np.array(list(map(len, held)), np.int64))
        best = sorted(zip(scores, store.ids(), strict=True), reverse=True)
        assert ranked["words"] == [number - 1000 for score, number in best if score]


def evidence_found(ways, embedder):
    """For each way and depth, the mean share of a question's evidence that is found."""
    if not LOCOMO.is_file():
        pytest.skip(f"LoCoMo is not at {LOCOMO}")
    shares = {by: [] for by in ways}
    for sample in json.loads(LOCOMO.read_text(encoding="utf-8")):
        messages = [one for session in sample["conversation"].values() if isinstance(session, list) for one in session]
        _, search = searcher(*(f"{one['speaker']}: {one['text']}" for one in messages), embedder=embedder)
        names = [one["dia_id"] for one in messages]
        for question in sample["qa"]:
            evidence = set(question["evidence"]).intersection(names)
            for by in ways if evidence and question["category"] != 5 else ():
                found = [names[place] for place in places(search.ranked(question["question"], max(DEPTHS), by))]
                shares[by].append([len(evidence.intersection(found[:depth])) / len(evidence) for depth in DEPTHS])
    return {by: np.array([fmean(column) for column in zip(*rows, strict=True)]) for by, rows in shares.items()}


@pytest.mark.slow
def test_words_find_locomo_s_evidence():
    found = evidence_found(["words"], embedders.hashed)
    print(found)
    assert all(found["words"] >= [0.44, 0.52, 0.61, 0.69])


@pytest.mark.slow
def test_meaning_and_both_find_locomo_s_evidence():
    found = evidence_found(["meaning", "both"], available("local"))
    print(found)
    assert all(found["meaning"].round(2) >= [0.35, 0.45, 0.58, 0.67]) and all(found["both"] >= [0.44, 0.52, 0.61, 0.69])
