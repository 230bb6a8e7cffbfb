"""The mock's skill in the maze. Where a prompt shows no view, it fills a tool as it would anywhere."""

from functools import partial
from random import Random

from bearsword.agents.mock.fillers import FILLERS, Arguments, Filler, Skill
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.tasks.maze.model import mock
from bearsword.tasks.maze.model.cells import as_text
from bearsword.tasks.maze.player import Traits


def maze_skill(traits: Traits) -> Skill:
    fillers: dict[str, Filler] = {
        "command": partial(_command, traits),
        "answer_quiz": mock.answer_quiz,
        "memory_read": partial(_read, traits),
        "memory_new": partial(_new, traits),
        "memory_append_string": _append,
        "memory_update_string": lambda prompt, rng: None if len(prompt.ends_with) > 1 else _append(prompt, rng),
    }
    return Skill(fillers, prose=partial(mock.overflow_summary, traits))


def _command(traits: Traits, prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    view = mock.view_of(prompt)
    return {"action": mock.choose_action(traits, prompt, view, rng) if view else "wait"}


def _read(traits: Traits, prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    view = mock.view_of(prompt)
    number = mock.note_to_read(traits, prompt, view, rng) if view else None
    return FILLERS["memory_read"](prompt, rng) if number is None else {"memory_id": f"memory:{number}"}


def _new(traits: Traits, prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    view = mock.view_of(prompt)
    if view is None:
        return FILLERS["memory_new"](prompt, rng)
    may_append = "memory_append_string" in prompt.ends_with
    if may_append and not prompt.error and mock.note_to_extend(prompt, view):
        return None
    return mock.new_note(traits, prompt, view, rng, summary=not may_append)


def _append(prompt: ParsedPrompt, rng: Random) -> Arguments | None:
    view = mock.view_of(prompt)
    if view and (number := mock.note_to_extend(prompt, view)):
        return {"memory_id": f"memory:{number}", "text": as_text(view.cells)}
    return FILLERS["memory_append_string"](prompt, rng)
