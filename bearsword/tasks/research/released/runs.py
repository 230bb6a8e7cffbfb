"""How a run reads its documents: as today, or as the release that began it did, since its tape replays no other way.

Format 1 read only text, kept colour codes, and took half a word for a quote. Format 2 had other readers, and took half
a formula for one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.tape_format import Event, is_tape, read_header, tapes_of
from bearsword.support.errors import UserError, require_extra
from bearsword.tasks.research.citations import Sources
from bearsword.tasks.research.documents import Passage, Skip, as_shown, read_passages, without_codes
from bearsword.tasks.research.formats.parts import Part
from bearsword.tasks.research.formats.reading import READERS, require_readers
from bearsword.tasks.research.outputs import TAPE
from bearsword.tasks.research.quoting import WORDS, holds_whole, plain
from bearsword.tasks.research.task import FORMAT, TODAYS, CitationChecks


class DocumentReading(NamedTuple):
    passages: list[Passage]
    """Those that identify the run."""
    shown: list[Passage]
    header: Event
    checks: CitationChecks = TODAYS
    skipped: Sequence[tuple[str, str]] = ()


def as_begun(
    docs: Path | None, skip: Skip, folder_of: Callable[[list[Passage]], Path], *, is_named: bool
) -> DocumentReading:
    """The reading of the run that this command has begun, or else today's."""
    today = read_passages(docs, skip) if docs else []
    folder = folder_of(today)
    if (begun := _format_of(folder)) and begun > FORMAT:
        raise UserError(f"{folder} has format {begun}. This version reads research runs up to format {FORMAT}.")
    # Reading every document again is slow, so it takes a run of that format on a question with the same opening.
    siblings = [folder] if begun or is_named else folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*")
    for version in sorted({1, 2} & set(map(_format_of, siblings))):
        with suppress(UserError):  # That release could not read these documents, so it began no run on them.
            reading = _format_1(today) if version == 1 else _format_2(docs, today)
            if _format_of(folder_of(reading.passages)) == version:
                for name, reason in reading.skipped:
                    skip(name, reason)
                return reading
    return DocumentReading(today, as_shown(today), {"research_format": FORMAT})


def _format_of(folder: Path) -> int | None:
    """That of the run which has begun there. Release 0.1.0 recorded none."""
    tapes = filter(is_tape, [folder / TAPE, *tapes_of(folder)])
    versions = (read_header(tape).get("research_format", 1) for tape in tapes)
    return max((version for version in versions if isinstance(version, int)), default=None)


def _format_1(today: list[Passage]) -> DocumentReading:
    texts = (passage for passage in today if not passage.where)
    passages = [passage._replace(number=number) for number, passage in enumerate(texts, start=1)]
    unread = dict.fromkeys(passage.file for passage in today if passage.where)
    skipped = [(name, "this run was begun by release 0.1.0, which read only text") for name in unread]
    return DocumentReading(passages, passages, {}, CitationChecks(_Format1Sources), skipped)


def _format_2(docs: Path | None, today: list[Passage]) -> DocumentReading:
    """The reader's check takes a passage that now reads otherwise for all of its file, as it may now end elsewhere."""
    passages = read_passages(docs, read=_parts_in_format_2) if docs else []
    same, texts = {(each.file, each.text) for each in today}, defaultdict[str, list[str]](list)
    for passage in today:
        texts[passage.file].append(passage.text)
    misread = {each.number: each.file for each in passages if (each.file, each.text) not in same}
    whole = {file: without_codes("\n".join(texts[file])) for file in dict.fromkeys(misread.values())}

    def for_reader(shown: Sequence[Passage]) -> Sources:
        return Sources([each._replace(text=whole[each.file]) if each.number in misread else each for each in shown])

    why = "this run was begun by release 0.2.0, which read it otherwise"
    skipped = [(f"today's reading of {name}", why) for name in whole]
    checks = CitationChecks(_Format2Sources, for_reader)
    return DocumentReading(passages, as_shown(passages), {"research_format": 2}, checks, skipped)


def _parts_in_format_2(content: bytes, suffix: str) -> Iterator[Part]:
    require_readers()
    require_extra("documents", "bs4")
    yield from import_module(f"{__package__}.{READERS[suffix].removeprefix('x')}").parts(content)


class _Format1Sources(Sources):
    def _plain(self, text: str) -> str:
        return plain(text)

    def _holds_whole(self, text: str, quote: str) -> bool:
        return True


class _Format2Sources(Sources):
    def _holds_whole(self, text: str, quote: str) -> bool:
        return holds_whole(text, quote, WORDS)
