"""How the mock works through workflows. It exercises the tools and has no judgement: its edits are random."""

import json
import re
from random import Random
from typing import Any

from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.memory.notes import KEYWORD_RECIPE_NOTE, LINK, READ_ONLY_IDS

_ENTRY = re.compile(
    r"^- (?P<tool>memory_\w+(?: OR \w+)*) times=(?P<times>\d+) prob=(?P<prob>[\d.]+)(?: pin=stack)?"
    r'(?: with=\{"memory_id": (?P<note>\d+)\})?(?: aux_prompt=(?P<prompt>".*"))?$',
    re.MULTILINE,
)


def _finish(prompt: ParsedPrompt, rng: Random) -> dict[str, Any] | None:
    """Where it may decline, it sometimes does, so that both sides of a branch are met."""
    return {} if len(prompt.ends_with) == 1 or rng.random() < 0.7 else None


def _reschedule(prompt: ParsedPrompt, rng: Random) -> tuple[str, dict[str, Any]] | None:
    """Lower or raise the chance of one entry in the list that it was shown."""
    lists = [text for text in prompt.texts if "[workflow:main]" in text and _ENTRY.search(text)]
    if "bandit_schedule" not in prompt.ends_with or not lists or prompt.error:
        return None
    entry = rng.choice(list(_ENTRY.finditer(lists[-1])))
    change = {
        "times": int(entry["times"]),
        "prob": round(min(1.0, float(entry["prob"]) * rng.choice((2 / 3, 3 / 2))), 3),
    }
    if entry["note"]:
        name, target = "bandit_schedule_memory_read", {"memory_id": f"memory:{entry['note']}"}
    else:
        name, target = (
            "bandit_schedule",
            {"tool_name": entry["tool"], "aux_prompt": json.loads(entry["prompt"] or '""')},
        )
    return (name, target | change) if name in prompt.tools else None


def _follow_keyword_recipe(prompt: ParsedPrompt, rng: Random) -> tuple[str, dict[str, Any]] | None:
    if prompt.ends_with != ["subwork_done"] or "memory_list_random" not in prompt.tools:
        return None
    latest = prompt.texts[-2]
    if f"<result>\n[memory:{KEYWORD_RECIPE_NOTE}]" in latest:
        return "memory_list_random", {}
    listed = [(int(link[1]), line[link.end() :]) for line in latest.splitlines() if (link := LINK.match(line))]
    writable = [(number, title) for number, title in listed if number not in READ_ONLY_IDS and title.strip()]
    if not writable:
        return None
    number, title = rng.choice(writable)
    return "memory_append_string", {"memory_id": f"memory:{number}", "text": f"keyword: {max(title.split(), key=len)}"}


def _decline(prompt: ParsedPrompt, rng: Random) -> None:
    return None


FILLERS = {"subwork_done": _finish} | dict.fromkeys(
    ("bandit_schedule", "bandit_schedule_memory_read", "bandit_schedule_workflow"), _decline
)
HABITS = [_reschedule, _follow_keyword_recipe]
