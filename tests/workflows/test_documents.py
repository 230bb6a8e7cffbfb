"""Reading, searching and citing the user's documents."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.support.errors import UserError
from bearsword.tasks.research import documents
from bearsword.tasks.research.citations import Sources
from bearsword.tasks.research.documents import PASSAGE_CHARACTERS, Passage, read_passages
from bearsword.tasks.research.index import PassageIndex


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
    assert PassageIndex(read_passages(docs)).search(query, 3)[0].number == best


@pytest.mark.parametrize("query", ["", "?!", "_", "zebra"])
def test_a_search_can_find_nothing(docs, query):
    assert PassageIndex(read_passages(docs)).search(query, 3) == []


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


def passes(text, quote):
    (citation,) = Sources([Passage(1, "a.md", 1, 1, text)]).citations(f'[source:1 "{quote}"]')
    return not citation.fault


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        *((word, "safe") for word in ("unsafe", "un**safe**", "non-safe", "un-\nsafe", "un\xadsafe", "ünsafe")),
        *((number, "500") for number in ("2500", "2,500", "1.500", "2 500", "2\u202f500", "2'500", "２５００", ".500")),
        *((number, "500") for number in ("-500", "−500", "-$500", "400–500", "1/500", "1:500", "2万500", "10^500")),
        ("二千五百", "五百"),
        ("असुरक्षित", "सुरक्षित"),
        ("небезопасно", "безопасно"),
        ("now here", "nowhere"),
        ("1 5", "15"),
        ("10²", "102"),
        ("2*3", "23"),
    ],
)
def test_a_quote_cannot_begin_inside_a_word_or_a_number(whole, part):
    text = f"It was {whole} in the first trial."
    assert passes(text, f"{whole} in the first trial")
    assert not passes(text, f"{part} in the first trial")


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        *(("harmless", "harm"), ("sugar-free", "sugar"), ("can’t", "can"), ("500k", "500"), ("5000", "500")),
        *(("500,000", "500"), ("500 000", "500"), ("1.5", "1"), ("1.5", "1."), ("10²", "10"), ("1½", "1")),
    ],
)
def test_a_quote_cannot_end_inside_one(whole, part):
    text = f"The first trial: {whole}, they say."
    assert passes(text, f"The first trial: {whole}")
    assert not passes(text, f"The first trial: {part}")


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("迷路の出口には熊がいるので、剣を拾う。", "出口には熊がいる"),
        ("迷路の出口には\n熊がいる。", "出口には熊がいる"),
        ("価格は2500円でAPI一覧に載る。", "2500円でAPI"),
        ("곰은 겨울에 잠을 잡니다", "겨울에 잠을 잡"),
        ("หมีนอนหลับในฤดูหนาว", "นอนหลับ"),
        ("It is unsafe to approach, then safe to approach.", "safe to approach"),
        ("They counted 500. 300 were cubs in dens.", "300 were cubs in"),
        ("In 2020 500 bears were seen.", "500 bears were seen"),
        ("The den—safe from wolves—is dry.", "safe from wolves"),
        ("This is the brown bear’s den.", "is the brown bear"),
        ("It runs 15km every day.", "runs 15 km every"),
        ("- 500 bears were seen", "500 bears were seen"),
        ("All tests \x1b[1;32mpassed\x1b[0m today.", "passed today."),
    ],
)
def test_honest_quotes_pass(text, quote):
    assert passes(text, quote)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(["unsafe", "2,500", "(-1.5)", "can't", "well-fed,", "é", "熊。"]), min_size=9), st.data()
)
def test_any_run_of_whole_words_passes(words, data):
    first = data.draw(st.integers(0, len(words) - 6))
    assert passes(" ".join(words), "\n".join(words[first : first + 6]))


def test_each_file_that_is_not_read_is_named_with_its_reason(docs):
    (docs / ".git").mkdir()
    for name, text in {".git/a.txt": "a", "gear/paper.odt": "a", "blank.md": " \n", "../outside.txt": "a"}.items():
        (docs / name).write_text(text)
    for name, target in {"out.txt": "../outside.txt", "gone.txt": "nowhere", "more": "gear"}.items():
        (docs / name).symlink_to(target)
    skipped = {}
    read_passages(docs, skipped.__setitem__)
    assert skipped == {
        ".git": "hidden",
        "gear/paper.odt": "not text, Markdown, PDF, Word or HTML",
        "blank.md": "empty",
        "out.txt": "a link that leads outside the folder",
        "gone.txt": "a broken link",
        "more": "a link to a folder",
    }
