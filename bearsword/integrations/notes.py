"""A note's text in a store. It opens with its time and its speaker, so that every store keeps those."""

import re
from datetime import UTC, datetime
from textwrap import wrap
from typing import NamedTuple, Self

NOTE_CHARACTERS = 2000
SUMMARY_SPEAKER = "summary"

_STAMP = re.compile(r"\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z) ([^\]\n]{1,64})\] ")
_ASKED = re.compile(r"\(Asked: [^\n]*?”\) ")
_STAMP_CHARACTERS = 100
_LONGEST_ANSWER = 200  # A longer message can stand alone.
_QUESTION_CHARACTERS = 300
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?؟;]+[\"'”’)*]*(?=\s|$)|[。！？]+|$)", re.MULTILINE)
_ASKS = re.compile(r"[?？؟]|[\u0370-\u03ff];|か。|\b(?:tell me|let me know|please)\b", re.IGNORECASE)


class DatedNote(NamedTuple):
    text: str
    time: float | None = None
    speaker: str | None = None
    id: str | None = None
    """The store's, once it has the note."""
    score: float | None = None
    """The store's, in the search that found it."""

    @classmethod
    def parsed(cls, stored: str, time: float | None = None, id: str | None = None, score: float | None = None) -> Self:
        """`time` is the store's own, for a note that has none in its text.

        >>> DatedNote.parsed(DatedNote("Tea.", 86400.5, "Ann").stored()), DatedNote.parsed("Tea.", 7).time
        (DatedNote(text='Tea.', time=86400.5, speaker='Ann', id=None, score=None), 7)
        """
        if stamp := _STAMP.match(stored):
            try:
                return cls(stored[stamp.end() :], datetime.fromisoformat(stamp[1]).timestamp(), stamp[2], id, score)
            except ValueError:
                pass
        return cls(stored, time, None, id, score)

    def stored(self) -> str:
        moment = datetime.fromtimestamp(self.time or 0, UTC).isoformat(timespec="milliseconds")
        speaker = " ".join(storable(self.speaker or "").replace("]", " ").split())[:64]
        return f"[{moment.removesuffix('+00:00')}Z {speaker or 'user'}] {self.text}"

    def pieces(self) -> list[Self]:
        """A long one becomes several, and an empty one none."""
        width = NOTE_CHARACTERS - _STAMP_CHARACTERS
        if len(self.text) <= width:
            return [self] if self.text else []
        texts = wrap(self.text, width, expand_tabs=False, replace_whitespace=False, break_on_hyphens=False)
        return [self._replace(text=text) for text in texts]

    @property
    def words(self) -> str:
        """The speaker's own, without the question that they answer."""
        asked = _ASKED.match(self.text)
        return self.text[asked.end() :] if asked else self.text


def questions_in(reply: str) -> str:
    """
    >>> questions_in("That costs $3.50. What car do you drive? I can check.")
    'What car do you drive?'
    """
    sentences = _SENTENCE.findall(reply[-4 * _QUESTION_CHARACTERS :])
    return " ".join(" ".join(filter(_ASKS.search, sentences)).split())[-_QUESTION_CHARACTERS:]


def with_question(text: str, question: str) -> str:
    """
    >>> with_question("A Skoda.", "What car?"), with_question("Why?", "What car?")
    ('(Asked: “What car?”) A Skoda.', 'Why?')
    """
    is_answer = question and 0 < len(text) <= _LONGEST_ANSWER and not _is_one_question(text)
    return f"(Asked: “{question}”) {text}" if is_answer else text


def _is_one_question(text: str) -> bool:
    return text.endswith(("?", "？", "؟")) and len(_SENTENCE.findall(text)) == 1


def storable(text: str) -> str:
    """Without half an emoji, which UTF-8 cannot hold, or a NUL, which PostgreSQL cannot."""
    return text.encode(errors="replace").decode().replace("\0", " ").strip()
