"""What is quoted from a document is what its reader sees."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.tasks.research.formats import pdf as pdf_reader
from bearsword.tasks.research.formats.reading import parts_of
from bearsword.tasks.research.quoting import WORDS, holds_whole, plain
from bearsword.tasks.research.web.fetching import Download
from bearsword.tasks.research.web.pages import page_of
from tests.tasks.research.samples import PAGE_MARK, paragraph, pdf, row, run, word

UP, DOWN = (f'<w:vertAlign w:val="{way}script"/>' for way in ("super", "sub"))
HALF = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"


def text_of(content, suffix=".html"):
    parts = parts_of(content.encode() if isinstance(content, str) else content, suffix)
    return "\n".join(part.text for part in parts).replace("\n\n", "\n")


@pytest.mark.parametrize(
    ("html", "text"),
    {
        "<del>5</del><ins>2</ins> mg": "2 mg",
        "is <s>not</s> <strike>very</strike> safe": "is safe",
        "10<sup>-<b>3</b></sup> 2<sup>n+1</sup> 10<sup>2.5</sup> 2<sup>3</sup>4": "10^-3 2^(n+1) 10^2.5 2^3 4",
        "2<sup>3<sup>2</sup></sup>": "2^(3^2)",
        "1<sup>st</sup> Acme<sup>®</sup> in 1990<sup>[1]</sup>": "1st Acme® in 1990[1]",
        "H<sub>2</sub>O 101<sub>2</sub> log<sub>2</sub>8 x<sub>i</sub>": "H₂O 101_(2) log₂ 8 x_i",
        "3<sup>1</sup>&frasl;<sub>2</sub> cups": "3 1/2 cups",
        "<sub>Terms and conditions may apply.</sub>": "Terms and conditions may apply.",
        "10<span style='vertical-align: super'>2</span>": "10^2",
        "<ruby>熊<rp>(<rt>くま<rp>)<rtc>bear</ruby>だ": "熊だ",
        "1<img src=a>2 <b style='display: flex'><i>3</i><i>4</i></b>": "1 2\n3 4",
        "<title>Tab</title><p>No body.": "No body.",
        "<html><head><title>Tab</title><main>No body.</main>": "No body.",
        "<body>a</body></html> b": "a b",
        "<dialog>a</dialog><video>b</video><noscript>c</noscript>": "c",
        "a\ufdd1b\ufdd2": "ab",
        f"1{HALF} cups, 3/{HALF}": "1 1/2 cups, 3/(1/2)",
        f"<span><span style='display: none'>{HALF}</span><img aria-hidden=true></span>": "1/2",
        f"<span><span>{HALF}</span><span aria-hidden=true><b>2</b><b>1</b></span></span>": "1/2",
        f"a<span hidden>{HALF}</span>": "a",
    }.items(),
)
def test_html(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    ("formula", "text"),
    {
        "<mn>1</mn> <mfrac> <mn>1</mn> <mn>2</mn> </mfrac>": "1 1/2",
        "<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>": "(a+1)/2",
        "<mfrac linethickness=0><mn>5</mn><mn>2</mn></mfrac>": "5¦2",
        "<mn>2</mn><msqrt><mn>3</mn></msqrt><mn>4</mn>": "2√3 4",
        "<mroot><mn>8</mn><mn>3</mn></mroot><mo>=</mo><mroot><mn>32</mn><mn>5</mn></mroot>": "∛8=root(5, 32)",
        "<msup><mfrac><mn>1</mn><mn>2</mn></mfrac><mn>3</mn></msup>": "(1/2)^3",
        "<msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup>": "x₁^2",
        "<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mn>9</mn></munderover>": "∑_(i=1)^9",
        "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>": "₆^14 C",
        "<msub><mi>log</mi><mn>2</mn></msub><mn>8</mn><mi>sin</mi><mi>x</mi>": "log₂ 8 sin x",
        "<mfenced><mn>1</mn><mn>2</mn></mfenced>": "(1, 2)",
        "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>": "1 2; 3",
        "<semantics><mn>1</mn><annotation>2</annotation></semantics><mphantom><mn>3</mn></mphantom>": "1",
        "<menclose notation=updiagonalstrike><mn>5</mn></menclose><mn>2</mn><mo>&it;</mo><mn>3</mn>": "2 3",
    }.items(),
)
def test_mathml(formula, text):
    assert text_of(f"<math>{formula}</math>") == text


@pytest.mark.parametrize(
    ("css", "is_seen"),
    {
        ".a {DISPLAY: None}": False,
        "p > .a, q {visibility: hidden}": False,
        ".a {visibility: hidden} i {visibility: visible}": True,
        ".a {font-size: 0}": False,
        ".a {font-size: 0} i {font-size: 12px}": True,
        ".a {text-decoration: red line-through}": False,
        ".a {opacity: 0}": False,
        ".a {opacity: 0; animation: appear 1s forwards}": True,
        ".a {position: absolute; left: -9999px}": False,
        ".a {position: absolute; clip: rect(0, 0, 0, 0)}": False,
        ".a {height: 0; overflow: hidden}": False,
        "#b {display: inline} .a, #c {display: none}": True,
        ".a {display: none !important} #b {display: inline}": False,
        ".a {display: none} .a {display: inline}": True,
        "@layer x {.a {display: none}}": False,
        ".a {display: inline} @layer x {#b {display: none}}": True,
        "@media screen {.a {display: none}}": False,
        "@media print {.a {display: none}}": True,
        "@media (max-width: 600px) {.a {display: none}}": True,
        ".a {display: none} @media only screen and (min-width: 48em) {.a {display: inline}}": True,
        "</style><style media=print>.a {display: none}": True,
        ".a::before, .a:after, .a:hover, %% {display: none} /* .a {display: none} */": True,
        ".a, .a::before {display: none}": False,
        "body {display: none}": True,
    }.items(),
)
def test_css(css, is_seen):
    assert text_of(f"<style>{css}</style><p>Take <b class=a id=b><i>5</i></b>") == ("Take 5" if is_seen else "Take")


def test_xhtml_is_read_as_xml():
    formula = '<m:math xmlns:m="m"><m:mspace/><m:msup><m:mn>2</m:mn><m:mn>3</m:mn></m:msup></m:math>'
    opening = '<?xml version="1.0" encoding="iso-8859-15"?><!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "x.dtd">'
    page = (
        f'<html xmlns="http://www.w3.org/1999/xhtml"><head><script/></head><body>€5 caf&eacute;{formula}</body></html>'
    )
    assert text_of((opening + page).encode("iso-8859-15"), ".xhtml") == "€5 café 2^3"
    assert text_of("<p>Not XML.", ".xhtml") == "Not XML."


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        *(("£5 or €6", "cp1252", label) for label in (None, "iso-8859-1", "us-ascii", "windows-1252", "nothing")),
        *(("£5 or €6", encoding, "iso-8859-1") for encoding in ("utf-8-sig", "utf-16")),
        ("£5 or €6", "utf-8", None),
        ("£5", "cp1252", None),
        ("Łódź", "cp1250", "windows-1250"),
        ("①熊は冬に眠る。", "cp932", "shift_jis"),
        ("熊は冬に眠る。", "cp932", None),
        ("Медведи спят зимой в берлоге", "cp1251", None),
    ],
)
def test_a_page_is_decoded_as_by_a_browser(kind, text, encoding, label):
    assert page_of(Download("http://a.example", kind, label, text.encode(encoding))).parts[0].text == text


def test_a_declared_encoding_is_read_as_by_a_browser():
    assert text_of(b"<meta charset=iso-8859-1><p>\xa35 or \x806") == "£5 or €6"
    assert text_of("<meta charset=utf-8><p>£5 ".encode() + b"\xff") == "£5 \ufffd"


def math(xml):
    """A digit or a letter between two tags stands for a run."""
    runs = re.sub(r">([^<>]+)<", r"><r><t>\1</t></r><", f"<oMath>{xml}</oMath>")
    return re.sub(r"<(/?)(?!w:)(?=\w)", r"<\1m:", runs).replace(" val=", " m:val=")


def styled(name):
    return f'<w:rStyle w:val="{name}"/>'


STYLES = "".join(
    f'<w:style w:styleId="{name}"><w:basedOn w:val="{base}"/><w:rPr>{look}</w:rPr></w:style>'
    for name, base, look in [("Secret", "Heir", "<w:vanish/>"), ("Heir", "Secret", "<w:b/>"), ("Up", "", UP)]
)
DELETED_MARK = "<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{}</w:p>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (paragraph("1", math("<f><num>1</num><den>2</den></f>"), " cups"), "1 1/2 cups"),
        (paragraph(math("<f><num>a+1</num><den><rad><deg/><e>2</e></rad></den></f>")), "(a+1)/(√2)"),
        (paragraph(math("<rad><deg>3</deg><e>8</e></rad>")), "∛8"),
        (paragraph(math("<sSup><e>10</e><sup>2</sup></sSup>5")), "10^2 5"),
        (paragraph(math("<sSubSup><e>x</e><sub>i</sub><sup>2</sup></sSubSup>")), "x_i^2"),
        (paragraph(math('<nary><naryPr><chr val="∑"/></naryPr><sub>1</sub><sup>9</sup><e>2</e></nary>')), "∑₁^9 2"),
        (paragraph(math("2<d><e>3</e><e>4</e></d>")), "2(3|4)"),
        (paragraph(math("<m><mr><e>1</e><e>2</e></mr><mr><e>3</e><e>4</e></mr></m>")), "1 2; 3 4"),
        (paragraph(math('<w:del>5</w:del>2<phant><phantPr><show val="0"/></phantPr><e>7</e></phant>')), "2"),
        (paragraph("10", run("-", UP), run("1", UP), run("2", styled("Up")), " g"), "10^-12 g"),
        (paragraph("H", run("2", DOWN), "O 101", run("2", DOWN)), "H₂O 101_(2)"),
        (paragraph("10", run("2", '<w:position w:val="6"/>')), "10^2"),
        (paragraph(run("5", "<w:strike/>"), run("7", "<w:dstrike/>"), run("2", '<w:strike w:val="0"/>')), "2"),
        (paragraph(run("5", styled("Secret")), run("7", styled("Heir")), "2"), "2"),
        (paragraph("5", run("2", '<w:vanish w:val="0"/>'), run("3", styled("Heir")), style="Secret"), "23"),
        (row(paragraph("5")).replace("<w:tr>", '<w:tblPr><w:tblStyle w:val="Secret"/></w:tblPr><w:tr>'), ""),
        (row(paragraph("5")).replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>"), ""),
        (DELETED_MARK.format(run("un")) + paragraph("safe") + DELETED_MARK.format(run("End")), "unsafe\nEnd"),
        (paragraph("5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"), "5 μg"),
        (paragraph('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:sym w:font="X" w:char="F0B3"/></w:r>'), "≥\ufffd"),
        (
            paragraph(f"<w:r><w:ruby><w:rt>{run('くま')}</w:rt><w:rubyBase>{run('熊')}</w:rubyBase></w:ruby></w:r>"),
            "熊",
        ),
    ],
    ids=lambda value: "" if "<" in value else value,
)
def test_word(body, text):
    assert text_of(word(body, styles=STYLES), ".docx") == text


@pytest.mark.parametrize(("look", "text"), [("", "Seen.\nAside."), (styled("Secret"), "Seen.")])
def test_a_footnote_is_hidden_with_its_reference(look, text):
    body = paragraph("Seen.", f'<w:r><w:rPr>{look}</w:rPr><w:footnoteReference w:id="2"/></w:r>')
    assert text_of(word(body, footnote="Aside.", styles=STYLES), ".docx") == text


@pytest.mark.parametrize(
    ("size", "rise", "text"), [(6, 3, "10^23 g"), (6, -1, "10_(23) g"), (6, 0, "1023 g"), (9, 0, "1023 g")]
)
def test_pdf(size, rise, text):
    assert text_of(pdf(f"10) Tj /F {size} Tf {rise} Ts (23) Tj /F 9 Tf 0 Ts ( g"), ".pdf") == text


def test_a_power_that_pdfium_puts_on_a_line_of_its_own():
    content = pdf("In 1990\n10) Tj /F 6 Tf 10 7 Td (23) Tj /F 9 Tf 7 -7 Td ( g")
    assert text_of(content, ".pdf") == "In 1990\n10^23\n g"


def test_pdfium_is_used_by_one_thread_at_a_time(monkeypatch):
    def is_free():
        return pdf_reader._PDFIUM.acquire(blocking=False) and not pdf_reader._PDFIUM.release()

    def watched(name, function):
        def call(*arguments):
            free[name] = free.get(name, False) or other.submit(is_free).result()
            return function(*arguments)

        return call

    free, names = {}, ("FPDF_LoadMemDocument64", "FPDF_GetPageCount", "FPDF_LoadPage", "FPDFText_GetText")
    names += ("FPDF_GetPageLabel", "FPDFText_ClosePage", "FPDF_ClosePage", "FPDF_CloseDocument")
    for name in names:
        monkeypatch.setattr(pypdfium2.raw, name, watched(name, getattr(pypdfium2.raw, name)))
    with ThreadPoolExecutor(1) as other:
        assert [other.submit(is_free).result() for _ in parts_of(pdf("a", "b"), ".pdf")] == [True, True]
    assert free == dict.fromkeys(names, False)


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["<sup>7</sup>", "<sub>7</sub>", HALF, "<math><msqrt>7</msqrt></math>"]), unique=True))
def test_no_two_numbers_run_together(pieces):
    text = text_of(f"7{'7'.join(pieces)}7 g" if pieces else "7 g")
    assert not re.search(r"\d\d", plain(text.replace(" ", ";"))) and text.count("7") > len(pieces)


@pytest.mark.parametrize(
    ("text", "cut"), [("is √2 m", "2 m"), ("is 2√3", "is 2"), ("is 10^n", "is 10"), ("is (x+1)/2 m", "2 m")]
)
def test_a_quote_cannot_cut_a_number_from_its_formula(text, cut):
    assert holds_whole(text, text) and not holds_whole(text, cut) and holds_whole(text, cut, WORDS)


def test_a_page_may_end_within_struck_text():
    struck = PAGE_MARK.replace("<w:r>", "<w:r><w:rPr><w:strike/></w:rPr>")
    assert list(parts_of(word(paragraph("a", struck, "b"), pages=2), ".docx")) == [("page 1", "a"), ("page 2", "b")]


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Release 0.2.0 wrote this run, in which a struck 1 and a 5 are misread as 15 months."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[2] / "stored/research-2-documents", tmp_path / "here"))
    return next(Path("reports").iterdir())


def research(**options):
    return ResearchRun("bear", Path("docs"), Setup(ModelSettings(model="mock")), chapters=1, **options).run()


@pytest.mark.parametrize("is_named", [False, True])
def test_a_released_run_replays_and_what_it_misquoted_fails_the_check(released, is_named):
    before, skipped = {path: path.read_bytes() for path in released.iterdir()}, {}
    done = research(out=released if is_named else None, skip=skipped.__setitem__)
    assert done.report.parent == released and {path: path.read_bytes() for path in released.iterdir()} == before
    assert ["15 months" in fault for fault in done.shortfalls] == [True]
    assert list(skipped) == [f"today's reading of {name}" for name in ("den.docx", "dose.html", "fat.pdf")]


def test_a_released_run_goes_on_after_a_kill_and_a_new_one_reads_rightly(released):
    (released / "report.md").unlink()
    lines = (released / "tape.jsonl").read_bytes().splitlines(keepends=True)
    (released / "tape.jsonl").write_bytes(b"".join(lines[: len(lines) // 2]))
    report = research().report.read_text(encoding="utf-8")
    assert "unverified" in report and "den.docx" not in report
    shutil.rmtree(released)
    assert "for 5 months" in research().report.read_text(encoding="utf-8")
