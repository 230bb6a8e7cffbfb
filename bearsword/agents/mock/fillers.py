"""How the mock fills each tool's arguments. Add to these tables to teach it a tool of your own."""

from collections.abc import Callable
from random import Random
from typing import Any

from bearsword.agents.mock import maze, research, scheduling
from bearsword.agents.mock.cells import as_text
from bearsword.agents.mock.prompt import Prompt
from bearsword.memory.notes import READ_ONLY_IDS, SEARCH_HELP_NOTE

Arguments = dict[str, Any]
Filler = Callable[[Prompt, Random], Arguments | None]
Habit = Callable[[Prompt, Random], tuple[str, Arguments] | None]


def from_schema(schema: dict[str, Any], text: str, definitions: dict[str, Any] | None = None, depth: int = 0) -> Any:
    """The plainest value that fits a JSON schema, with `text` wherever a string is wanted."""
    definitions = schema.get("$defs", definitions or {})

    def fill(inner: dict[str, Any]) -> Any:
        return from_schema(inner, text, definitions, depth + 1) if depth < 16 else None

    match schema:
        case {"$ref": reference}:
            return fill(definitions[reference.rpartition("/")[2]])
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return fill(first)
        case {"type": "object"}:
            return {name: fill(schema["properties"][name]) for name in schema.get("required", ())}
        case {"type": "array", "prefixItems": items}:
            return [fill(item) for item in items]
        case {"type": "array"}:
            return [fill(schema.get("items", {})) for _ in range(schema.get("minItems", 0))]
        case {"type": "integer" | "number"}:
            least = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
            return min(least, schema.get("maximum", least))
        case {"type": "boolean"}:
            return True
        case {"type": "null"}:
            return None
    return text[: schema.get("maxLength")].ljust(schema.get("minLength", 0), ".")


def gist(prompt: Prompt) -> str:
    """The line before the step, which is the end of the situation, or else the step's own first line."""
    before = prompt.last.rpartition("<step ")[0].partition("<notes>\n")[0].splitlines()
    lines = [line for line in [*reversed(before), *prompt.instruction.splitlines()] if line and line[0] != "<"]
    return lines[0][:200] if lines else "nothing"


def _command(prompt: Prompt, rng: Random) -> Arguments | None:
    view = maze.view_of(prompt)
    return {"action": maze.choose_action(prompt, view, rng) if view else "wait"}


def _read(prompt: Prompt, rng: Random) -> Arguments | None:
    view = maze.view_of(prompt)
    number = maze.note_to_read(prompt, view, rng) if view else None
    if number is None:
        held, listed = prompt.notes_in_context(), prompt.listed_notes()
        number = min(listed, key=held.__contains__, default=SEARCH_HELP_NOTE)
    return {"memory_id": f"memory:{number}"}


def _new(prompt: Prompt, rng: Random) -> Arguments | None:
    view = maze.view_of(prompt)
    if view is None:
        return {"title": gist(prompt)[:60], "text": gist(prompt)}
    may_append = "memory_append_string" in prompt.ends_with
    if may_append and not prompt.error and maze.note_to_extend(prompt, view):
        return None
    return maze.new_note(prompt, view, summary=not may_append)


def _append(prompt: Prompt, rng: Random) -> Arguments | None:
    view = maze.view_of(prompt)
    if view and (number := maze.note_to_extend(prompt, view)):
        return {"memory_id": f"memory:{number}", "text": as_text(view.cells)}
    writable = [number for number in prompt.listed_notes() if number not in READ_ONLY_IDS]
    word = max(gist(prompt).split(), key=len).strip(".,:?!")
    return {"memory_id": f"memory:{rng.choice(writable)}", "text": f"keyword: {word}"} if writable else None


def _update(prompt: Prompt, rng: Random) -> Arguments | None:
    """Replacing a note's text loses what it held, so the mock does it only when it has no choice."""
    return None if len(prompt.ends_with) > 1 else _append(prompt, rng)


def _search(prompt: Prompt, rng: Random) -> Arguments | None:
    return {"query": max(filter(str.isalnum, gist(prompt).split()), key=len, default="note").lower()}


FILLERS: dict[str, Filler] = {
    "command": _command,
    "answer_quiz": maze.answer_quiz,
    "answer_yes_no": lambda prompt, rng: {"yes": rng.random() < 0.5},
    "memory_read": _read,
    "memory_words_search": _search,
    "memory_new": _new,
    "memory_append_string": _append,
    "memory_update_string": _update,
    **scheduling.FILLERS,
    **research.FILLERS,
}
"""The mock ends a step with the first of its tools whose filler does not give None. Others are filled by schema."""

HABITS: list[Habit] = [*scheduling.HABITS, *research.HABITS]
"""Asked first in each free round. A habit may name any tool on offer, so the mock can work before it ends a step."""
