"""How the mock plays the maze: with the scripted agent's planner and choice of notes, fed from its messages."""

import re
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import numpy as np

from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.memory.notes import FIRST_ID, MAP_NOTE, READ_ONLY_IDS
from bearsword.support.kernels import Array, entry
from bearsword.tasks.maze.game.maps import PLAYER
from bearsword.tasks.maze.game.names import Action
from bearsword.tasks.maze.game.rules import MAX_SIDE, USUAL_VIEW
from bearsword.tasks.maze.game.text import WORDING
from bearsword.tasks.maze.model.cells import (
    EVERY_CELL,
    Cells,
    as_rows,
    as_text,
    height_of,
    knowledge_of,
    plane_of,
    positions,
)
from bearsword.tasks.maze.player import Traits
from bearsword.tasks.maze.scripted.chart import MAX_ROWS
from bearsword.tasks.maze.scripted.notes import HINTS, NEVER, NO_NOTE, NOTE, choose_note
from bearsword.tasks.maze.scripted.planner import PLANNER, fumble, plan_move
from bearsword.tasks.maze.scripted.summary import summarise

_POSITION = re.compile(r"\((\d+), (\d+)\)")
_PLACED = re.compile(r"\[memory:(\d+)\] Around \((\d\d?), (\d\d?)\)")
_NOTE_SIZE = re.compile(r"(\d+)x\1\b", re.ASCII)
_SIGHT = USUAL_VIEW // 2
_UNLISTED = 10**6, 10**6, False, 0  # So far away that only a wrong read brings it back.


class View(NamedTuple):
    text: str
    x: int
    y: int

    @property
    def cells(self) -> Cells:
        return knowledge_of([self.text]).seen


def view_of(prompt: ParsedPrompt) -> View | None:
    """The current view, or None where the task is not the maze."""
    return _view_in(prompt.section("view"))


@lru_cache(maxsize=64)  # Each step of a turn shows it again.
def _view_in(text: str) -> View | None:
    position = _POSITION.search(text)
    return View(text, int(position[1]), int(position[2])) if position and PLAYER in text else None


def chart_of(prompt: ParsedPrompt, view: View) -> tuple[Cells, int]:
    """All that the prompt shows of the maze, and how many rows that takes."""
    seen, full_map = knowledge_of(prompt.whole_texts)
    here, mapped = view.cells, full_map or Cells()
    chart = Cells(
        known=EVERY_CELL if full_map else seen.known,
        open=seen.open | mapped.open,
        goals=seen.goals | mapped.goals,
        bears=seen.bears & ~here.known | here.bears,  # An older view may show a bear that has since been slain.
        swords=seen.swords & ~here.known | here.swords,
        marks=mapped.marks & ~seen.known,
    )
    return chart, min(max(height_of(seen), height_of(mapped)) + 1, MAX_ROWS)


def choose_action(traits: Traits, prompt: ParsedPrompt, view: View, rng: Random) -> str:
    chart, rows = chart_of(prompt, view)
    armed = any(wording.sword[True] in view.text for wording in WORDING.values())
    sword_near = any(wording.sword_near.strip() in view.text for wording in WORDING.values())
    slip, distraction = traits.slip, traits.distraction
    arguments = (view.x, view.y, armed, sword_near, prompt.memory_steps, float(slip), float(distraction))
    return Action(_act(np.zeros(1, PLANNER), as_rows(chart, rows), *arguments, _stream(rng))).name.lower()


def note_to_read(traits: Traits, prompt: ParsedPrompt, view: View, rng: Random) -> int | None:
    """Ids count up, so the newest in the list tells which other notes there are, and how old each is."""
    places, held = _places(prompt), prompt.notes_in_context()
    end = max(places.keys() - {MAP_NOTE}, default=0) + 1
    made = *range(FIRST_ID + HINTS, min(end, READ_ONLY_IDS.start)), *range(READ_ONLY_IDS.stop, end)
    ids = (MAP_NOTE,) * (MAP_NOTE in places) + made
    listed = {n: (x, y, n == MAP_NOTE, 0 if n in held else NEVER) for n, (x, y) in places.items()}
    table = np.array([listed.get(n, _UNLISTED) for n in ids], NOTE)
    wrong_note = float(traits.wrong_note)
    index = _choose_note(table, len(ids), view.x, view.y, _note_size(prompt.texts[0]), 0, wrong_note, _stream(rng))
    return None if index == NO_NOTE else ids[index]


def note_to_extend(prompt: ParsedPrompt, view: View) -> int | None:
    """The newest note, if the current view fits in its square."""
    places = _places(prompt)
    newest = max(places.keys() - {MAP_NOTE}, default=None)
    if newest is None:
        return None
    x, y = places[newest]
    return newest if max(abs(x - view.x), abs(y - view.y)) + _SIGHT <= _note_size(prompt.texts[0]) // 2 else None


def new_note(traits: Traits, prompt: ParsedPrompt, view: View, rng: Random, *, summary: bool) -> dict[str, Any]:
    cells = view.cells
    if summary:
        seen, radius = knowledge_of(prompt.whole_texts).seen, _note_size(prompt.texts[0]) // 2
        cells = _summary(seen, (view.x, view.y), radius, traits, rng)
    return {"title": f"Around ({view.x}, {view.y})", "text": as_text(cells)}


def overflow_summary(traits: Traits, prompt: ParsedPrompt, rng: Random) -> str | None:
    """A summary of the exchanges that leave the context, made around their last view. None if they show no path."""
    seen, view = knowledge_of([prompt.last]).seen, view_of(prompt)
    if not seen.open:
        return None
    x, y = (view.x, view.y) if view else (cells := positions(seen.open))[len(cells) // 2]
    return as_text(_summary(seen, (x, y), MAX_SIDE, traits, rng))


def _summary(seen: Cells, place: tuple[int, int], radius: int, traits: Traits, rng: Random) -> Cells:
    kept = as_rows(seen, MAX_ROWS)[0].copy()
    _summarise(kept, MAX_ROWS, *place, radius, traits.summary_cells, float(traits.summary_loss), _stream(rng))
    return seen.within(plane_of(kept))


def answer_quiz(prompt: ParsedPrompt, rng: Random) -> dict[str, Any] | None:
    full_map = knowledge_of([prompt.last]).map
    return {"goal": positions(full_map.goals)[0], "marks": positions(full_map.marks)} if full_map else None


def _places(prompt: ParsedPrompt) -> dict[int, tuple[int, int]]:
    """Where each listed note was made, by its title."""
    listed = prompt.section("notes")
    places = {int(number): (int(x), int(y)) for number, x, y in _PLACED.findall(listed)}
    return places | {MAP_NOTE: (0, 0)} if f"[memory:{MAP_NOTE}]" in listed else places


@lru_cache(maxsize=16)
def _note_size(system_prompt: str) -> int:
    """The last size that the prompt names."""
    sizes = _NOTE_SIZE.findall(system_prompt)
    return max(int(sizes[-1]), USUAL_VIEW) if sizes else 2 * MAX_SIDE


def _stream(rng: Random) -> Array:
    return np.array([rng.getrandbits(64)], np.uint64)


_choose_note = entry(choose_note)
_summarise = entry(summarise)


@entry
def _act(
    planners: Array,
    planes: Array,
    x: int,
    y: int,
    armed: bool,
    sword_near: bool,
    forced_steps: int,
    slip: float,
    distraction: float,
    stream: Array,
) -> int:
    chart = planners[0].chart
    chart.rows = planes.shape[1]
    for row in range(chart.rows):
        chart.known[row], chart.open[row], chart.goals[row] = planes[0, row], planes[1, row], planes[2, row]
        chart.bears[row], chart.swords[row], chart.marks[row] = planes[3, row], planes[4, row], planes[5, row]
    return fumble(plan_move(planners[0], x, y, armed, sword_near, stream), forced_steps, slip, distraction, stream)
