"""The simulated assistant's search is the note store's, compiled."""

from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory.embedders import hashed
from bearsword.memory.ranking import terms
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.support.kernels import entry
from bearsword.tasks.conversation.corpus import build_corpus, note_of
from bearsword.tasks.conversation.data import Conversation, Message, Question, histories, load, returning_users
from bearsword.tasks.conversation.index import add_note, clear, new_index, search
from bearsword.tasks.conversation.term_counts import counted_terms

WAYS = ["words", "meaning", "both"]
WORDS = st.sampled_from(["cat", "cats", "Leeds", "moved", "moving", "the", "é", "猫", "AND", '"', "*", "-x", "tea?"])
TEXTS = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)


@entry
def ranking_after(index, corpus, talk, saved, question, ranking):
    clear(index, corpus, corpus.users[talk : talk + 1])
    for message in saved:
        add_note(index, index.stores[0], corpus, corpus.talks[talk].messages.start + message)
    asked = corpus.items[corpus.talks[talk].questions.start + question]
    return search(index, index.stores[0], corpus, corpus.texts[asked.said], ranking)


def compiled_search(conversations, by):
    with closing(NoteStore()) as store:
        corpus = build_corpus(histories(conversations), exact_facts=False, embed=Searcher(store, hashed).vectors)
    index = new_index(corpus, by)

    def found(talk, saved, question, depth):
        ranking = index.rankings[0, :depth]
        count = ranking_after(index, corpus, talk, np.array(saved, np.int64), question, ranking)
        return [saved[note] for note in ranking["note"][:count]]

    return found


def assert_same_rankings(conversations, by, step=1):
    found = compiled_search(conversations, by)
    for number, talk in enumerate(conversations):
        with closing(NoteStore()) as store:
            searcher, saved = Searcher(store, hashed), {}
            for message in range(0, len(talk.messages), step):
                saved[store.new(*note_of(talk.messages[message])).id] = message
            for index, question in enumerate(talk.questions):
                stored = [saved[hit.note.id] for hit in searcher.ranked(question.text, 10, by)]
                assert found(number, list(saved.values()), index, 10) == stored, question.text


@pytest.mark.parametrize("by", WAYS)
@settings(max_examples=40)
@given(st.lists(TEXTS, min_size=1, max_size=14), st.lists(TEXTS, min_size=1, max_size=3))
def test_the_rankings_are_equal_with_ties_and_odd_words(by, messages, questions):
    said = tuple(Message(str(number), "user", text) for number, text in enumerate(messages))
    assert_same_rankings([Conversation("c", said, (), tuple(Question(text, "x", (0,)) for text in questions))], by)


@pytest.mark.parametrize("by", WAYS)
def test_the_rankings_are_equal_when_only_some_messages_were_saved(by):
    assert_same_rankings(load(None, count=3).conversations, by, step=2)


@entry
def ranking_then_note(index, corpus, store, item, ranking):
    count = search(index, index.stores[store], corpus, corpus.texts[corpus.items[item].said], ranking)
    add_note(index, index.stores[store], corpus, item)
    return count


@pytest.mark.parametrize("by", WAYS)
def test_the_rankings_are_equal_for_users_who_share_an_index(by):
    users = histories(returning_users(count=4).conversations)
    with closing(NoteStore()) as store:
        embed = Searcher(store, hashed).vectors
        corpus = build_corpus(users, exact_facts=True, embed=embed, notes="messages", stores=len(users))
    index = new_index(corpus, by, len(users))
    entry(clear)(index, corpus, corpus.users)
    spans = iter(corpus.talks["messages"].tolist())
    for user, history in enumerate(users):
        with closing(NoteStore()) as store:
            searcher, saved, ranking = Searcher(store, hashed, inflections=False), {}, index.rankings[0, :10]
            for talk in history:
                for message, item in zip(talk.messages, range(*next(spans)), strict=True):
                    count = ranking_then_note(index, corpus, user, item, ranking)
                    if not message.is_reply:
                        stored = [saved[hit.note.id] for hit in searcher.ranked(message.text, 10, by)]
                        assert index.items[ranking["note"][:count]].tolist() == stored
                    saved[store.new(*note_of(message)).id] = item


@pytest.mark.parametrize("by", WAYS)
def test_the_rankings_are_equal_on_locomo(public, by):
    assert_same_rankings(load(public / "locomo" / "locomo10.json").conversations[:1], by)


def test_with_every_locomo_message_stored_words_find_the_evidence_that_bm25_does(public):
    conversations = load(public / "locomo" / "locomo10.json").conversations
    found, shares = compiled_search(conversations, "words"), []
    for number, talk in enumerate(conversations):
        for index, question in enumerate(talk.questions):
            best = found(number, list(range(len(talk.messages))), index, 50)
            shares.append([np.isin(question.evidence, best[:depth]).mean() for depth in (5, 10, 25, 50)])
    assert (np.mean(shares, axis=0) >= [0.44, 0.52, 0.61, 0.69]).all()


@given(st.lists(st.tuples(st.text("aS's_ -.é’出口\u0301\n\ud83d", max_size=12), st.integers(0, 1)), max_size=4))
def test_terms_counted_word_by_word_are_those_of_the_whole_text(texts):
    counts, found = counted_terms([text for text, _ in texts], np.array([store for _, store in texts], np.int32))
    numbers = {}
    for (text, store), (start, end, length) in zip(texts, counts.tolist(), strict=True):
        expected = Counter(terms(text))
        assert (length, found["mentions"][start:end].tolist()) == (expected.total(), list(expected.values()))
        for term, number in zip(expected, found["term"][start:end].tolist(), strict=True):
            assert numbers.setdefault((store, term), number) == number
    assert len(set(numbers.values())) == len(numbers)
