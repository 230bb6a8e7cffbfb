"""The report as Markdown. A model's or a document's text can add no HTML, image or footnote of its own."""

import re
from collections.abc import Iterable
from itertools import pairwise

from markdown_it import MarkdownIt

from bearsword.memory.notes import Note
from bearsword.tasks.research.citations import Citation
from bearsword.tasks.research.documents import without_codes
from bearsword.tasks.research.thesis import Thesis

UNVERIFIED = "\\[unverified\\]"

_PARSER = MarkdownIt()
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]")
_ACTIVE = {"html_block", "html_inline", "image"}


def report(thesis: Thesis) -> str:
    footnotes: dict[str, int] = {}

    def footnote(citation: Citation) -> str:
        if citation.passage is None:
            return UNVERIFIED
        source = f'{_literal(citation.passage.file)}, {_literal(citation.passage.place)}: "{_literal(citation.quote)}"'
        return f"[^{footnotes.setdefault(source, len(footnotes) + 1)}]"

    def body(text: str, title: str = "") -> str:
        cited = thesis.sources.replace(_no_footnotes(without_codes("\n".join(text.splitlines()))), footnote)
        return _inert(_under_heading(cited, title))

    def heading(title: str) -> str:
        return _literal(thesis.sources.replace(title, lambda _: ""))

    parts = [f"# {heading(thesis.title or thesis.question)}", f"Question: {_literal(thesis.question)}"]
    parts.append(body(thesis.overview))
    for position, chapter in enumerate(thesis.chapters.values(), start=1):
        parts.append(f"## {position}. {heading(chapter.title)}")
        parts.append(body(thesis.text(chapter), chapter.title) or "*Not written.*")
    if footnotes:
        parts += ["## Sources", "\n".join(f"[^{number}]: {source}" for source, number in footnotes.items())]
    return "\n\n".join(filter(None, parts)) + "\n"


def drafts(thesis: Thesis, notes: Iterable[Note]) -> str:
    """Plain text with every draft and note, just as the model wrote it."""
    parts = [
        f"===== Chapter {chapter.number}{' (deleted)' * chapter.deleted}, draft {number}: {chapter.title}\n{draft}"
        for chapter in thesis.every_chapter
        for number, draft in enumerate(chapter.drafts, start=1)
    ]
    return "\n\n".join([*parts, *(f"===== Note {note}" for note in notes if not note.read_only)]) + "\n"


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", without_codes(" ".join(text.split())))


def _no_footnotes(text: str) -> str:
    """Only a checked citation may look like one."""
    return re.sub(r"\[(?=\^\d+\]|\^[^\]\s]+\]:)", "&#91;", text)


def _inert(text: str) -> str:
    """Code keeps its angle brackets unless the text also holds HTML or an image, or leaves a code block open."""
    blocks = _PARSER.parse(f"{text}\n\nend")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    if blocks[-1].type == "paragraph_close" and not kinds & _ACTIVE:
        return text
    return text.replace("<", "&lt;").replace("![", "!&#91;").replace("```", "&#96;" * 3).replace("~~~", "&#126;" * 3)


def _under_heading(text: str, title: str) -> str:
    """Drop a repeat of the chapter's title, and put other headings below its level."""
    lines = text.split("\n")
    for opening, inside in reversed(list(pairwise(_PARSER.parse(text)))):
        if opening.type == "heading_open" and opening.tag in ("h1", "h2") and opening.map:
            words = " ".join(inside.content.split())
            lines[slice(*opening.map)] = [] if words.casefold() == title.casefold() else [f"### {words}"]
    return "\n".join(lines).strip()
