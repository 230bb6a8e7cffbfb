"""PDF, Word and HTML files as sources."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.support import errors
from bearsword.support.errors import UserError
from bearsword.tasks.research import documents
from bearsword.tasks.research.documents import read_passages
from bearsword.tasks.research.formats import word as word_reader
from bearsword.tasks.research.formats.reading import parts_of
from tests.tasks.research.samples import PAGE_MARK, paragraph, pdf, row, run, word


@pytest.fixture
def read(tmp_path):
    """One file's places with their text, and what was skipped."""

    def read(name, content):
        (tmp_path / "a.txt").write_text("Other text.")
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        skipped = {}
        passages = read_passages(tmp_path, skipped.__setitem__)
        return [(each.place, each.text) for each in passages if each.file == name], skipped

    return read


def test_a_pdf_is_cited_by_page_and_a_page_without_text_is_named(read):
    content = pdf(
        "Preface", "Bears hiber-\nnate in a\ncafé.\nThey wake.", "", catalog="/PageLabels<</Nums[0<</S/r>>]>>"
    )
    assert read("B.PDF", content) == (
        [("page 1 (numbered i)", "Preface"), ("page 2 (numbered ii)", "Bears hibernate in a café.\nThey wake.")],
        {"B.PDF page 3 (numbered iii)": "no text, as in a scan"},
    )


def test_a_word_file_is_cited_by_the_pages_that_word_marked(read):
    split_row = row(paragraph("Brown", PAGE_MARK, "Polar"), paragraph("300 kg", PAGE_MARK, "450 kg"))
    content = word(paragraph("One.", PAGE_MARK, "Two."), split_row, pages=3, footnote="A guess.")
    assert read("b.docx", content)[0] == [
        ("page 1", "One."),
        ("page 2", "Two.\nBrown | 300 kg"),
        ("page 3", "Polar | 450 kg"),
        ("footnote 1", "A guess."),
    ]


@pytest.mark.parametrize(("mark", "pages"), [("", 1), ("", 2), (PAGE_MARK, 5)])
def test_a_word_file_whose_pages_are_in_doubt_is_cited_by_section(read, mark, pages):
    blocks = paragraph("One."), paragraph("Two."), paragraph("Dens", style="Heading1"), paragraph(mark + run("Dry."))
    assert read("b.docx", word(*blocks, pages=pages))[0] == [
        ("paragraphs 1-2", "One.\nTwo."),
        ('section "Dens"', "# Dens\nDry."),
    ]


def test_a_word_file_reads_as_its_author_sees_it(read):
    changes = f"<w:del>{run('safe')}</w:del><w:ins>{run('unsafe')}</w:ins><w:moveFrom>{run('moved')}</w:moveFrom>"
    power = run("3", '<w:vertAlign w:val="superscript"/>')
    text = paragraph(
        "It is ", changes, run("secret", "<w:vanish/>"), f"<w:hyperlink>{run(' at 10')}</w:hyperlink>", power
    )
    assert read("b.docx", word(f"<w:sdt><w:sdtContent>{text}</w:sdtContent></w:sdt>"))[0] == [
        ("paragraph 1", "It is unsafe at 10^3")
    ]


PAGE = """<!doctype html><html><head><meta charset="{}"><title>Tab</title><style>p {{}}</style></head><body>
<nav>Home</nav><script>alert(1)</script><!-- a comment --><p hidden>Hidden<p style="display: none">Hidden
<h1>Bears</h1><h2>The <div>café</div><a href="#">¶</a></h2><p>It is un<b>safe</b>
  at 10<sup>3</sup> &amp; more.<br>Leave.<table><tr><td>Brown<td>300<tr><td>Polar<td>450</table>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16"])
def test_an_html_file_reads_as_a_browser_shows_it(read, encoding):
    assert read("b.html", PAGE.format(encoding.removesuffix("-sig")).encode(encoding))[0] == [
        ('section "The café"', "# Bears\n# The café\nIt is unsafe at 10^3 & more.\nLeave.\nBrown | 300\nPolar | 450")
    ]


@pytest.mark.parametrize("text", ["é", "The café is shut.", "It’s 5 °C", "熊は冬に眠る。"])
def test_html_that_names_no_encoding_is_utf_8(read, text):
    assert read("b.html", f"<p>{text}")[0] == [("paragraph 1", text)]


def test_tags_that_are_never_closed_lose_no_text(read):
    assert read("b.htm", "<div><font>" * 1500 + "Deep.")[0] == [("paragraph 1", "Deep.")]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["<p>", "</p>", "<h1>", "</h1>", "<h2>", "<li>", "<td>", "<br>", "<b>", "x", "y "])))
def test_html_keeps_every_word_in_order(pieces):
    text = "".join(part.text for part in parts_of(f"<body>{''.join(pieces)}".encode(), ".html"))
    assert re.findall("[xy]", text) == [piece[0] for piece in pieces if piece[0] != "<"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("b.pdf", b"", "damaged"),
        ("b.pdf", pdf("Cut short.")[:60], "damaged"),
        ("b.pdf", pdf(""), "scan"),
        ("~$b.docx", b"\x05owner", "not a Word file"),
        ("b.docx", lambda: word("<w:p>"), "damaged"),
        ("b.doc", b"old", "save it as .docx"),
        ("b.html", b"<script>draw()</script>", "empty"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_read(read, name, content, reason):
    passages, skipped = read(name, content() if callable(content) else content)
    assert not passages and reason in skipped[name]


def test_sizes_are_limited(read, monkeypatch):
    monkeypatch.setattr(word_reader, "MAX_XML_BYTES", 1000)
    assert "unpacks to over" in read("b.docx", word(paragraph("a")))[1]["b.docx"]
    monkeypatch.setattr(documents, "MAX_BYTES", 50)
    with pytest.raises(UserError, match="limit of 50 bytes"):
        read("b.pdf", pdf("a" * 30, "b" * 30))


def test_without_the_extra_the_text_files_are_still_read(read, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    assert "pip install '.[documents]'" in read("b.pdf", pdf("Text."))[1]["b.pdf"]


def test_a_report_cites_each_kind_of_file_by_its_place(tmp_path, server):
    (tmp_path / "speed.pdf").write_bytes(pdf("Contents", "A bear can run at fifty kilometres an hour."))
    den = paragraph("Contents", PAGE_MARK, "A bear sleeps through the winter in a den.")
    (tmp_path / "dens.docx").write_bytes(word(den, pages=2))
    (tmp_path / "food.html").write_text("<h1>Diet &lt;img src=x></h1><p>A bear eats berries for most of the summer.")
    done = ResearchRun("bear", tmp_path, Setup(ModelSettings.of(**server.settings())), out=tmp_path / "out").run()
    assert not done.shortfalls
    assert sorted(re.findall(r'^\[\^\d\]: (.*): "A bear', done.report.read_text(), re.MULTILINE)) == [
        "dens.docx, page 2",
        r'food.html, section "Diet \<img src=x\>"',
        "speed.pdf, page 2",
    ]


def test_a_released_run_that_skipped_a_pdf_is_still_found(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[2] / "stored/research-1", tmp_path / "here"))
    Path("docs/a.pdf").write_bytes(pdf("Many bears."))
    skipped, setup = {}, Setup(ModelSettings(model="mock"))
    done = ResearchRun("How many bears?", Path("docs"), setup, workflow="phases.yaml", skip=skipped.__setitem__).run()
    assert list(Path("reports").iterdir()) == [done.report.parent] and "0.1.0" in skipped["a.pdf"]
