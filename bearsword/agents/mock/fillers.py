"""How the mock fills each tool's arguments. A task teaches it more with a `Skill`."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from bearsword.agents.mock import scheduling
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.memory.notes import READ_ONLY_IDS, SEARCH_HELP_NOTE

Arguments = dict[str, Any]
Filler = Callable[[ParsedPrompt, Random], Arguments | None]
Habit = Callable[[ParsedPrompt, Random], tuple[str, Arguments] | None]


class Skill(NamedTuple):
    fillers: Mapping[str, Filler] = {}
    """The mock ends a step with the first of its tools whose filler does not give None. Others are filled by schema."""
    habits: Sequence[Habit] = ()
    """Asked first in each free round. A habit may name any tool on offer, and so work before the step ends."""
    prose: Callable[[ParsedPrompt, Random], str | None] = lambda prompt, rng: None
    """Its reply where no step is asked for."""
    before_prose: Habit = lambda prompt, rng: None
    """A call that it chooses to make there, if tools are on offer."""


def from_schema(schema: dict[str, Any], text: str, definitions: dict[str, Any] | None = None, depth: int = 0) -> Any:
    """The plainest value that fits a JSON schema, with `text` wherever a string is wanted."""
    definitions = schema.get("$defs", definitions or {})

    def fill(inner: dict[str, Any]) -> Any:
        return from_schema(inner, text, definitions, depth + 1) if depth < 16 else None

    match schema:
        case {"$ref": reference}:
            return fill(definitions.get(reference.rpartition("/")[2], {}))
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return fill(first)
        case {"type": "object"}:
            return {name: fill(schema.get("properties", {}).get(name, {})) for name in schema.get("required", ())}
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


def gist(prompt: ParsedPrompt) -> str:
    """The line before the step, which is the end of the situation, or else the step's own first line."""
    before = prompt.last.rpartition("<step ")[0].partition("<notes>\n")[0].splitlines()
    lines = [line for line in [*reversed(before), *prompt.instruction.splitlines()] if line and line[0] != "<"]
    return lines[0][:200] if lines else "nothing"


def _read(prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    held, listed = prompt.notes_in_context(), prompt.listed_notes()
    return {"memory_id": f"memory:{min(listed, key=held.__contains__, default=SEARCH_HELP_NOTE)}"}


def _append(prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    writable = [number for number in prompt.listed_notes() if number not in READ_ONLY_IDS]
    word = max(gist(prompt).split(), key=len).strip(".,:?!")
    return {"memory_id": f"memory:{rng.choice(writable)}", "text": f"keyword: {word}"} if writable else None


def _update(prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    """Replacing a note's text loses what it held, so the mock does it only when it has no choice."""
    return None if len(prompt.ends_with) > 1 else _append(prompt, rng)


def _search(prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    return {"query": max(filter(str.isalnum, gist(prompt).split()), key=len, default="note").lower()}


FILLERS: dict[str, Filler] = {
    "answer_yes_no": lambda prompt, rng: {"yes": rng.random() < 0.5},
    "memory_read": _read,
    "memory_words_search": _search,
    "memory_new": lambda prompt, rng: {"title": gist(prompt)[:60], "text": gist(prompt)},
    "memory_append_string": _append,
    "memory_update_string": _update,
    **scheduling.FILLERS,
}
GENERAL = Skill(FILLERS, scheduling.HABITS)
