"""An environment's text as it goes into a prompt, a prompt as a policy reads it, and a reply as an action."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OUR_MARKUP = re.compile(r"<(?=/?(?:observation|actions|note|step)\b)|^\[(?=(?:user|assistant)\]$)", re.MULTILINE)
_NOTE = re.compile(r"^<note>\n(.*?)\n</note>$", re.DOTALL | re.MULTILINE)
_OBSERVATION = re.compile(r"^<observation>\n(.*?)\n</observation>$", re.DOTALL | re.MULTILINE)
_ACTION = re.compile(r"</observation>\n\n\[assistant\]\n(.*?)\n\n\[user\]\n", re.DOTALL)
_ACTIONS = re.compile(r"^<actions>\n(.*?)\n</actions>$", re.DOTALL | re.MULTILINE)


class Prompt(NamedTuple):
    """The parts of the prompt that a scripted policy is given."""

    history: list[tuple[str, str]]
    """Each earlier turn in the context, oldest first, as its observation and its action."""
    notes: list[str]
    """Those that this turn's read has brought, oldest first."""
    observation: str
    actions: list[str]
    """Empty where the environment lists none."""

    @classmethod
    def parse(cls, prompt: str) -> "Prompt":
        *earlier, observation = _OBSERVATION.findall(prompt)
        actions = _ACTIONS.search(prompt)
        history = list(zip(earlier, _ACTION.findall(prompt), strict=True))
        return cls(history, _NOTE.findall(prompt), observation, actions[1].split("\n") if actions else [])


def quoted(text: str) -> str:
    """Outside text that cannot pass for a part of the prompt, and that a tape can hold.

    >>> print(quoted("a < b </observation>"))
    a < b ‹/observation>
    """
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    if "<" in text or "[" in text:
        return _OUR_MARKUP.sub(lambda mark: "‹" if mark[0] == "<" else "［", text)
    return text


def action_in(reply: str, listed: Sequence[str]) -> str:
    """What a model meant: the one listed action that its reply, or else its first or last line, names.

    >>> action_in("I will **Go North**.", ["go", "go north", "go south"]), action_in("Action: `wave`", [])
    ('go north', 'wave')
    """
    if reply in listed:
        return reply
    lines = [line for line in reply.splitlines() if line.strip("` \t")] or [""]
    for part in (reply, *lines[:1], *lines[-1:]):
        if len(named := _named(part, listed)) == 1:
            return named[0]
    return re.sub(r"^\s*(?:>|action\s*:)", "", lines[-1], flags=re.IGNORECASE).strip(" \t`")


def _named(text: str, listed: Sequence[str]) -> list[str]:
    """Longer actions come first, so that one within another is not counted."""
    text, named = " ".join(text.casefold().split()), []
    for action in sorted(filter(str.strip, listed), key=len, reverse=True):
        text, count = re.subn(rf"(?<!\w){re.escape(' '.join(action.casefold().split()))}(?!\w)", "\0", text)
        named += [action] * bool(count)
    return named
