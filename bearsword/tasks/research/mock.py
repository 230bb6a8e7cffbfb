"""How the mock writes a report: a chapter for each file that its search finds, made of sentences that it quotes."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from random import Random
from typing import Any, NamedTuple

from bearsword.agents.mock.fillers import Filler, Skill
from bearsword.agents.mock.prompt import ParsedPrompt

FINDINGS = 4
QUOTED_CHARACTERS = 60

_PASSAGE = re.compile(
    r"^\[source:(\d+)\] (.+?), (?:lines?|page|paragraphs?|section|\w+note) [\d\"].*\n((?:.+\n?)+)", re.MULTILINE
)
_SENTENCE = re.compile(r"(?:[^.!?。<>]|\.(?=\w))+[.!?。]?")


class _Seen(NamedTuple):
    number: int
    subject: str
    text: str


def _passages(prompt: ParsedPrompt) -> Iterator[_Seen]:
    """Those in the context, newest result first."""
    for text in reversed(prompt.texts):
        for number, file, body in _PASSAGE.findall(text):
            subject = re.sub(r"[\s_-]+", " ", PurePosixPath(file).stem).strip().capitalize()
            yield _Seen(int(number), subject, body.partition("</result>")[0])


def _question(prompt: ParsedPrompt) -> str:
    return prompt.texts[0].partition("<question>\n")[2].partition("\n</question>")[0]


def _topic(prompt: ParsedPrompt) -> str:
    found = re.search(r'chapter \d+, "(.*)"', prompt.instruction)
    return found[1] if found else ""


def _finding(passage: _Seen) -> str:
    prose = " ".join(line for line in passage.text.splitlines() if not line.startswith("#"))
    sentence = max(_SENTENCE.findall(prose), key=len, default="").strip()
    quote = sentence if len(sentence) <= QUOTED_CHARACTERS else sentence[:QUOTED_CHARACTERS].rsplit(" ", 1)[0]
    return f'{sentence} [source:{passage.number} "{quote}"]' if len(quote.encode()) > 20 else ""


def _findings(prompt: ParsedPrompt) -> str:
    passages = list(_passages(prompt))
    on_topic = [passage for passage in passages if passage.subject == _topic(prompt)] or passages
    return "\n\n".join(list(dict.fromkeys(filter(None, map(_finding, on_topic))))[:FINDINGS]) or "Nothing was found."


def _add_chapter(prompt: ParsedPrompt, rng: Random) -> dict[str, Any] | None:
    new = (seen.subject for seen in _passages(prompt) if f'"{seen.subject}"' not in prompt.instruction)
    title = next(new, "" if "subwork_done" in prompt.ends_with else "Findings")
    return {"title": title[:100]} if title else None


def _plan(prompt: ParsedPrompt, rng: Random) -> dict[str, Any]:
    most = re.search(r"at most (\d+)", prompt.instruction)
    subjects = list(dict.fromkeys(seen.subject[:100] for seen in _passages(prompt)))
    return {"title": _title(prompt), "chapters": subjects[: int(most[1]) if most else 1] or ["Findings"]}


def _title(prompt: ParsedPrompt) -> str:
    return _question(prompt)[:100].rstrip("?？") or "Report"


def _fetch_page(prompt: ParsedPrompt, rng: Random) -> dict[str, Any] | None:
    text = "\n".join(prompt.texts)
    tried = re.findall(r"^(?:Kept|Could not keep) \[result:(\d+)\]", text, re.MULTILINE)
    untried = [number for number in re.findall(r"^\[result:(\d+)\]", text, re.MULTILINE) if number not in tried]
    return {"number": int(untried[0])} if untried else None


def _write_chapter(prompt: ParsedPrompt, rng: Random) -> dict[str, Any]:
    noted = [line for line in prompt.instruction.partition("Your findings:")[2].splitlines() if "[source:" in line]
    return {"number": 1, "text": "\n\n".join(dict.fromkeys(map(str.strip, noted))) or _findings(prompt)}


def _work(prompt: ParsedPrompt, rng: Random) -> tuple[str, dict[str, Any]] | None:
    """Its notes hold findings, and before it ends a phase it often reads on from a passage."""
    if "read_passage" not in prompt.tools:
        return None
    if prompt.ends_with == ["memory_new"]:
        return "memory_new", {"title": _topic(prompt)[:100] or "Findings", "text": _findings(prompt)}
    seen = list(_passages(prompt))
    if "subwork_not_done" in prompt.ends_with and seen and rng.random() < 0.5:
        return "read_passage", {"number": rng.choice(seen).number + 1}
    return None


_FILLERS: dict[str, Filler] = {
    "search_documents": lambda prompt, rng: {"query": f"{_topic(prompt)} {_question(prompt)}"},
    "add_chapter": _add_chapter,
    "write_chapter": _write_chapter,
    "set_title": lambda prompt, rng: {"title": _title(prompt)},
    "plan_report": _plan,
    "search_web": lambda prompt, rng: {"query": _question(prompt)[:300]} if len(prompt.ends_with) == 1 else None,
    "fetch_page": _fetch_page,
    "set_overview": lambda prompt, rng: {
        "text": "The mock model wrote this report by quoting what its searches found."
    },
}
SKILL = Skill(_FILLERS, [_work])
