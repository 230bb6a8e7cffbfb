"""The passages that a run of an earlier release saw. Its tape replays with no others."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bearsword.agents.llm.tape_format import is_tape, read_header, tapes_of
from bearsword.tasks.research.documents import Passage, read_passages, without_codes
from bearsword.tasks.research.outputs import TAPE


def format_of(folder: Path) -> int | None:
    """That of the run which has begun there. Release 0.1.0 recorded none."""
    tapes = filter(is_tape, [folder / TAPE, *tapes_of(folder)])
    versions = (read_header(tape).get("research_format", 1) for tape in tapes)
    return max((version for version in versions if isinstance(version, int)), default=None)


def passages_of(version: int, docs: Path, today: Sequence[Passage]) -> list[Passage]:
    if version == 2:
        return read_passages(docs, as_format_2=True)
    plain = (passage for passage in today if not passage.where)
    return [passage._replace(number=number) for number, passage in enumerate(plain, start=1)]


def reread(passages: Sequence[Passage], today: Sequence[Passage]) -> dict[int, str]:
    """For each passage that now reads otherwise, all of its file's text, since passages may now end elsewhere."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for passage in today:
        texts[passage.file].append(passage.text)
    same = {(passage.file, passage.text) for passage in today}
    whole = {file: without_codes("\n".join(pieces)) for file, pieces in texts.items()}
    return {each.number: whole.get(each.file, "") for each in passages if (each.file, each.text) not in same}
