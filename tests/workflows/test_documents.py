"""Reading, searching and citing the user's documents."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.errors import UserError
from bearsword.research import documents
from bearsword.research.citations import Sources
from bearsword.research.documents import PASSAGE_CHARACTERS, Passage, read_passages
from bearsword.research.index import Index


def test_passages_name_their_files_and_lines(docs):
    assert [(each.file, each.place) for each in read_passages(docs)] == [
        ("bears.md", "lines 1-3"),
        ("bears.md", "lines 5-7"),
        ("gear/swords.txt", "lines 1-3"),
        ("recipes.txt", "line 1"),
        ("日本語.md", "lines 1-3"),
    ]


def test_files_as_windows_saves_them_read_the_same(docs):
    clean = read_passages(docs)
    path = docs / "bears.md"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    assert read_passages(docs) == clean


def test_hidden_files_and_links_that_lead_outside_are_not_read(docs):
    clean = read_passages(docs)
    (docs / ".private.txt").write_text("hidden")
    (docs.parent / "outside.txt").write_text("outside")
    (docs / "link.txt").symlink_to(docs.parent / "outside.txt")
    assert read_passages(docs) == clean


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16", "utf-16-be"])
def test_another_encoding_is_refused_by_name(docs, encoding):
    (docs / "old.txt").write_text("a 熊", encoding=encoding)
    with pytest.raises(UserError, match=r"old\.txt .*Save it as UTF-8"):
        read_passages(docs)


def test_folders_that_cannot_be_used(docs, monkeypatch):
    (docs / "empty").mkdir()
    for folder, message in (docs / "empty", "no text"), (docs / "bears.md", "not a folder"):
        with pytest.raises(UserError, match=message):
            read_passages(folder)
    monkeypatch.setattr(documents, "MAX_BYTES", 300)
    with pytest.raises(UserError, match="more than the limit"):
        read_passages(docs)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["# h", "\n", "\n\n", "a word. " * 40, "熊" * 700, "x ", "\f", "。"]), min_size=1))
def test_passages_hold_all_the_text_at_the_lines_that_they_name(tmp_path_factory, pieces):
    folder, text = tmp_path_factory.mktemp("docs"), "start " + "".join(pieces)
    (folder / "a.txt").write_text(text, encoding="utf-8")
    passages = read_passages(folder)
    assert "".join("".join(each.text.split()) for each in passages) == "".join(text.split())
    for each in passages:
        named = text.split("\n")[each.first_line - 1 : each.last_line]
        assert "".join(each.text.split()) in "".join("".join(named).split())
        assert len(each.text) <= PASSAGE_CHARACTERS


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("How do bears spend their winters?", 2),
        ("spraying", 3),
        ("熊", 5),
        ("出口はどこですか", 5),
        ('"dough* NEAR( -x: OR', 4),
    ],
)
def test_the_best_passage_comes_first(docs, query, best):
    assert Index(read_passages(docs)).search(query, 3)[0].number == best


@pytest.mark.parametrize("query", ["", "?!", "_", "zebra"])
def test_a_search_can_find_nothing(docs, query):
    assert Index(read_passages(docs)).search(query, 3) == []


SOURCES = Sources([Passage(1, "a.md", 1, 2, 'The **bear’s** den\nis "warm" [1] in winter. 熊は冬に眠る。')])


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ('[source:1 "the bear\'s den is"]', ""),
        ('[Source: 1, “is "warm" [1] in winter”]', ""),
        ("[source:1「熊は冬に眠る」]", ""),
        ('[source:2 "the bear\'s den is"]', "names no passage"),
        ('[source:1 "the bear\'s den is cold"]', "not in that passage"),
        ('[source:1 "den"]', "too few words"),
        ("[source:1]", "not in the form"),
        ("[source:a.md]", "not in the form"),
    ],
)
def test_citations_are_checked(written, fault):
    first, second = SOURCES.citations(f'So {written}, [source code](x) and [source:1 "in winter. 熊は"].')
    assert fault in first.fault and bool(first.fault) == bool(fault) == (first.passage is None)
    assert second.passage.file == "a.md"
