"""The reasons for which something in a data set is left out or repaired."""

from collections.abc import Mapping
from enum import Enum

from bearsword.support.phrases import counted


class Flaw(Enum):
    """What was done, to what, and why."""

    UNANSWERABLE = "Left out", "question", "with no true answer"
    NO_EVIDENCE = "Left out", "question", "with no valid evidence"
    BAD_CHOICES = "Left out", "question", "whose answer is not one of two or more choices"
    DUPLICATE_QUESTION = "Left out", "duplicate question", ""
    BAD_EVIDENCE_ID = "Left out", "evidence id", "naming no message"
    LATE_EVIDENCE = "Left out", "evidence id", "naming something that was said only later"
    FACT_WITHOUT_EVIDENCE = "Left out", "fact", "with no valid evidence"
    DUPLICATE_FACT = "Left out", "duplicate fact", ""
    DUPLICATE_MESSAGE = "Left out", "duplicate message", ""
    EMPTY_TEXT = "Left out", "empty text", ""
    EMPTY_CONVERSATION = "Left out", "conversation", "with no messages"
    NO_TURN = "Left out", "conversation", "with no turn"
    NOT_SPOKEN = "Left out", "message", "from the system or a tool"
    UNKNOWN_ROLE = "Left out", "message", "of an unknown role"
    REPEATED_HISTORY = "Left out", "message", "that a later call repeated"
    OTHER_BRANCH = "Left out", "message", "that an edit or a retry replaced"
    INNER_CALL = "Left out", "inner call", "of a trace"
    NO_MESSAGES = "Left out", "span", "with no chat messages"
    UNREADABLE = "Left out", "unreadable record", ""
    UNREADABLE_TIME = "Left out", "unreadable time", ""
    OTHER_FILE = "Left out", "file", "with no conversation"
    LONG_TEXT = "Repaired", "text", "cut to the limit of its length"
    MISSPELT_ID = "Repaired", "misspelt id", ""
    BAD_AFTER = "Repaired", "question", "whose `after` named no message or one before the evidence"
    UNKNOWN_SOURCE = "Repaired", "fact", "whose source was taken to be the most similar message"
    DUPLICATE_CONVERSATION = "Merged", "duplicate conversation", ""


def tell(flaws: Mapping[Flaw, int]) -> list[str]:
    """A sentence for each thing that was done.

    >>> tell({Flaw.MISSPELT_ID: 1, Flaw.DUPLICATE_FACT: 2, Flaw.UNANSWERABLE: 3})
    ['Left out: 3 questions with no true answer, 2 duplicate facts.', 'Repaired: 1 misspelt id.']
    """
    phrases: dict[str, list[str]] = {}
    for flaw in Flaw:
        if count := flaws.get(flaw):
            action, noun, reason = flaw.value
            phrases.setdefault(action, []).append(f"{counted(count, noun)} {reason}".strip())
    return [f"{action}: {', '.join(told)}." for action, told in phrases.items()]
