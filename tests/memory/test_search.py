from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory import embedders
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.tools import MemoryTools
from bearsword.memory.vectors import passages
from bearsword.memory.words import Query, WordIndex, searchable
from bearsword.tools import Toolbox, ToolError
from tests.memory.models import available

NOTES = {
    "den": "The Bear’s den is at (2, 3).",
    "cup": "A cup of soup by the sword.",
    "way": "Go UP, then left. 100% a dead end.",
    "kuma": "出口の近くに熊がいる。",
    "far": "A bear at (12,3), a sword at (2,30).",
}


def searcher(notes=NOTES, embedder=embedders.hashed, store=None):
    store = NoteStore() if store is None else store
    for title, text in notes.items():
        store.new(title, text)
    return store, Searcher(store, embedder)


def titles(hits):
    return [hit.note.title for hit in hits]


@pytest.mark.parametrize(
    ("query", "found"),
    {
        "熊": ["kuma"],
        "出口　熊": ["kuma"],
        "up": ["way"],
        '"up"': ["way"],
        "(2,3)": ["den"],
        "（２, ３）": ["den"],
        "bear's": ["den"],
        "%": ["way"],
        "_": [],
        "bear sword": ["far"],
        "bear AND sword OR 熊": ["far", "kuma"],
        "bear AND (soup OR (2,3))": ["den"],
        '"dead end" OR "end dead"': ["way"],
        "soup or 熊": ["kuma", "cup"],
        "bear and (soup Or (2,3))": ["den"],
        "soup, or wolf?": ["cup"],
    }.items(),
)
def test_word_search(query, found):
    assert titles(searcher()[1].words(query)) == found


@pytest.mark.parametrize("query", ["or", "Portland or", "or Portland", '"tea or coffee"', "or AND tea", "(or) tea"])
def test_or_is_a_word_where_it_joins_no_terms(query):
    _, search = searcher({"with": "Portland, OR: tea or coffee", "without": "Portland: tea, coffee"})
    assert titles(search.words(query)) == ["with"]


TOVE = "Tove wants the quiet carriage"


@pytest.mark.parametrize(
    ("text", "queries"),
    {
        TOVE: [
            *("Tove?", "Tove, carriage", "Tove,carriage", "Tove - carriage ?", "¿Tove?", "'Tove'", "**Tove**", "Tove…"),
            *(
                "Tove's carriage",
                "quiet-carriage",
                "“quiet carriage”",
                '"Tove, wants!"',
                "(Tove).",
                "@tove",
                "Tove & .",
            ),
            *(
                "ＴＯＶＥ？",
                "[Tove]: «carriage»",
                "Tove AND, carriage",
                "To\u00adve",
                '"Tove',
                "Tóve",
                "quiet_carriage",
            ),
        ],
        "Her résumé": ["resume", "RÉSUMÉ", "re\u0301sume\u0301"],
        "Her re\u0301sume\u0301 ﬁle": ["résumé", "resume file"],
        "Søren of Łódź, Straße, İzmir": ["soren lodz strasse izmir"],
        "ΟΔΌΣ, ёлка, שָׁלוֹם, مُحَمَّد": ["οδος елка שלום محمد"],
        "A well-known email, by Al’s U.S. desk": ['"well known"', "e-mail", "Al?", "U.S.", "al's"],
        "C++ costs $5 at 10:30, or -1.5% at (2, -3)": ["C++?", "$5.", "10:30,", "-1.5%", "(2,-3)?", "2,-3"],
        "出口の近くにクマがいる。？": ["出口、クマ？", "「くま」", "ｸﾏ。", "？", '出口 "?"', "剣 OR ？"],
        "곰이 있다, भालू है।": ["곰?", "भालू।"],
    }.items(),
)
def test_word_search_finds_what_was_meant(text, queries):
    _, search = searcher({"x": text, "y": "Nothing of the kind"})
    assert [query for query in queries if titles(search.words(query)) != ["x"]] == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        *(("a cup", "up?"), ("with us", "U.S."), ("plain C", "C++"), ("at (2,30)", "(2,3)."), ("3 or 5", "3.5")),
        *(
            ("かき", "かぎ"),
            ("कल", "काल"),
            ("고기", "곰"),
            (TOVE, '"Tove, carriage"'),
            (TOVE, "Tove, bear"),
            (TOVE, "?"),
        ),
    ],
)
def test_word_search_keeps_real_differences(text, query):
    assert searcher({"x": text})[1].words(query) == []


@given(st.text(max_size=12))
def test_a_note_is_found_by_its_own_text_in_quotes(text):
    text = text.translate(dict.fromkeys(map(ord, '"“”„＂（）')))
    if searchable(text):
        assert titles(searcher({"x": text})[1].words(f'"{text}"')) == ["x"]


@given(
    st.lists(st.sampled_from(["word ", "An end. ", "\n", "熊" * 70, "。", "x" * 310]), max_size=40), st.text(max_size=9)
)
def test_passages_cover_a_text_and_an_append_keeps_the_early_ones(parts, more):
    text = "".join(parts)
    cut = passages(text)
    assert "".join(cut) == text and max(map(len, cut)) <= 500
    assert passages(f"{text}\n{more}")[: max(0, len(cut) - 2)] == cut[:-2]


DIARY = [f"On day {day} it rained, and we stayed in and played cards until the evening." for day in range(60)]


@pytest.mark.parametrize("gap", ["\n", " "])
@pytest.mark.parametrize("place", [0, 31, 60])
@pytest.mark.parametrize("model", ["hashed", "local"])
def test_any_part_of_a_long_note_is_found_by_meaning(model, place, gap):
    diary = gap.join([*DIARY[:place], "The spare key is under the geranium.", *DIARY[place:]])
    _, search = searcher({"diary": diary, "car": "My car is red.", "door": "The door is green."}, available(model))
    (hit,) = search.semantic("spare key geranium" if model == "hashed" else "where did we hide the extra key", 1)
    assert hit.note.title == "diary" and ("spare key" in hit.snippet or gap == " ")


def test_an_append_embeds_only_the_end_of_a_long_note():
    embedded = []
    store, search = searcher({"d": "\n".join(DIARY)}, lambda texts: embedded.extend(texts) or embedders.hashed(texts))
    search.spread(), embedded.clear(), store.append(1000, "Her résumé.")
    assert "résumé" in search.semantic("résumé")[0].snippet and len(embedded) <= 3


def test_hashed_vectors_ignore_accents():
    assert titles(searcher({"a": "tea", "b": "Her résumé", "c": "owl"})[1].semantic("resume", 1)) == ["b"]


@pytest.mark.parametrize("query", ["", "(bear", "bear)", "bear OR", "AND", "()", '""', "(" * 10_000])
def test_a_broken_query_says_how_to_repair_it(query):
    with pytest.raises(ToolError, match="query"):
        Query(query)


def test_a_snippet_shows_the_match_even_where_folding_moves_it():
    (hit,) = searcher({"long": "㍿ (1,  2)\n" * 300 + "the NEEDLE is here " + "x " * 300})[1].words("needle")
    assert "the NEEDLE is here" in hit.snippet and hit.snippet[0] == hit.snippet[-1] == "…" and len(hit.snippet) < 170


words = st.sampled_from(["ant", "bee", "cow"])
queries = st.recursive(
    words, lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner), max_leaves=8
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(queries, st.sets(words))
def test_queries_mean_what_python_means_by_and_and_or(query, present):
    expected = eval(query.lower(), {word: word in present for word in ("ant", "bee", "cow")})
    index = WordIndex()
    index.add(1, " ".join(present))
    assert bool(Query(query).find(index)) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab()\"' OR*\\[熊2,", max_size=12))
def test_any_text_is_a_query_or_a_tool_error(text):
    try:
        assert Query(text).find(WordIndex()) == set()
    except ToolError as error:
        assert "query" in str(error)


def test_searches_follow_every_change():
    store, search = searcher({"a": "wolf\nkeyword: wolf", "b": "owl\nkeyword: owl", "c": "newt"})
    assert titles(search.semantic("wolf", 1)) == ["a"] and search.keywords("owl")[0] == ("owl", 1.0)
    store.delete(1000), store.update(1001, "wolf")
    assert titles(search.semantic("wolf")) == ["b", "c"] and titles(search.words("wolf")) == ["b"]
    assert search.keywords("owl") == [] and search.words("owl") == []


def test_a_file_s_notes_are_embedded_once(tmp_path):
    embedded = []

    def counting(texts):
        embedded.extend(texts)
        return embedders.hashed(texts)

    searcher(embedder=counting, store=NoteStore(tmp_path / "notes.db"))[1].semantic("first")
    Searcher(NoteStore(tmp_path / "notes.db"), counting).semantic("second")
    assert embedded[len(NOTES) :] == ["first", "second"]


def test_spread_is_the_mean_squared_distance_from_the_mean():
    _, search = searcher({"a": "", "b": ""}, lambda texts: np.eye(2, dtype=np.float32)[: len(texts)] * 3)
    assert (search.spread(), search.spread([1000, 1000]), search.spread([])) == (0.5, 0.0, 0.0)


def test_the_local_model_finds_notes_by_meaning():
    notes = {"A": "A grizzly blocks the corridor.\nkeyword: animal", "B": "A blade lies here.\nkeyword: weapon"}
    _, search = searcher(notes, available("local"))
    assert [titles(search.semantic(query))[0] for query in ("bear", "sword")] == ["A", "B"]
    assert [search.keywords(thought)[0][0] for thought in ("I hear a wolf", "I need a knife")] == ["animal", "weapon"]


def test_every_memory_tool():
    store, search = searcher({})
    tools = Toolbox(MemoryTools(store, search, Random(0)).tools())
    script = [
        ("memory_new", {"title": "Den", "text": "bear"}, "Saved [memory:1000]."),
        ("memory_update_string", {"memory_id": 1000, "text": "A bear."}, "Updated [memory:1000]."),
        ("memory_append_string", {"memory_id": "1000", "text": "keyword: bear"}, "Appended to [memory:1000]."),
        ("memory_read", {"memory_id": "[memory:1000]"}, "[memory:1000] Den\nA bear.\nkeyword: bear"),
        ("memory_list_recent", {}, "[memory:1000] Den"),
        ("memory_list_random", {"count": 3}, "[memory:1000] Den"),
        ("memory_words_search", {"query": "den"}, "[memory:1000] Den: A bear. keyword: bear"),
        ("memory_semantic_search", {"query": "bear"}, "[memory:1000] Den: A bear. keyword: bear"),
        ("imagine_keywords", {"thought": "bear"}, "bear (1.00)"),
        ("memory_delete", {"memory_id": "memory:1000"}, "Deleted memory:1000."),
        ("memory_list_recent", {}, "Nothing found."),
    ]
    assert [str(tools[name].call(arguments)) for name, arguments, _ in script] == [said for *_, said in script]
    assert set(tools) == {name for name, *_ in script} and all(tool.charge for tool in tools.values())
