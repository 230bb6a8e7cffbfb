"""How the mock plays the maze: with the scripted agent's planner and choice of notes, fed from its messages."""

import re
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import numpy as np

from bearsword.agents.mock.cells import EVERY_CELL, Cells, as_rows, as_text, height_of, knowledge_of, positions, square
from bearsword.agents.mock.prompt import Prompt
from bearsword.agents.scripted.chart import MAX_ROWS
from bearsword.agents.scripted.notes import NEVER, NO_NOTE, NOTE, choose_note
from bearsword.agents.scripted.planner import PLANNER, fumble, plan_move
from bearsword.kernels import Array, entry
from bearsword.maze.maps import PLAYER
from bearsword.maze.names import Action
from bearsword.maze.rules import MAX_SIDE, USUAL_VIEW
from bearsword.maze.text import WORDING
from bearsword.memory.notes import MAP_NOTE

_POSITION = re.compile(r"\((\d+), (\d+)\)")
_PLACED = re.compile(r"\[memory:(\d+)\] Around \((\d\d?), (\d\d?)\)")
_NOTE_SIZE = re.compile(r"(\d+)x\1\b", re.ASCII)
_SIGHT = USUAL_VIEW // 2


class View(NamedTuple):
    text: str
    x: int
    y: int

    @property
    def cells(self) -> Cells:
        return knowledge_of([self.text]).seen


def view_of(prompt: Prompt) -> View | None:
    """The current view, or None where the task is not the maze."""
    text = prompt.section("view")
    position = _POSITION.search(text)
    return View(text, int(position[1]), int(position[2])) if position and PLAYER in text else None


def choose_action(prompt: Prompt, view: View, rng: Random) -> str:
    seen, full_map = knowledge_of(prompt.texts)
    here, mapped = view.cells, full_map or Cells()
    chart = Cells(
        known=EVERY_CELL if full_map else seen.known,
        open=seen.open | mapped.open,
        goals=seen.goals | mapped.goals,
        bears=seen.bears & ~here.known | here.bears,  # An older view may show a bear that has since been slain.
        swords=seen.swords & ~here.known | here.swords,
        marks=mapped.marks & ~seen.known,
    )
    rows = min(max(height_of(seen), height_of(mapped)) + 1, MAX_ROWS)
    armed = any(wording.sword[True] in view.text for wording in WORDING.values())
    sword_near = any(wording.sword_near in view.text for wording in WORDING.values())
    slip, distraction, _ = prompt.traits
    arguments = (view.x, view.y, armed, sword_near, prompt.memory_steps, float(slip), float(distraction))
    return Action(_act(np.zeros(1, PLANNER), as_rows(chart, rows), *arguments, _stream(rng))).name.lower()


def note_to_read(prompt: Prompt, view: View, rng: Random) -> int | None:
    places, held = _places(prompt), prompt.notes_in_context()
    ids = sorted(places, key=lambda number: (number != MAP_NOTE, number))
    table = np.array([(*places[n], n == MAP_NOTE, 0 if n in held else NEVER) for n in ids], NOTE)
    wrong_note = float(prompt.traits.wrong_note)
    index = _choose_note(table, len(ids), view.x, view.y, _note_size(prompt.texts[0]), 0, wrong_note, _stream(rng))
    return None if index == NO_NOTE else ids[index]


def note_to_extend(prompt: Prompt, view: View) -> int | None:
    """The newest note, if the current view fits in its square."""
    places = _places(prompt)
    newest = max(places.keys() - {MAP_NOTE}, default=None)
    if newest is None:
        return None
    x, y = places[newest]
    return newest if max(abs(x - view.x), abs(y - view.y)) + _SIGHT <= _note_size(prompt.texts[0]) // 2 else None


def new_note(prompt: Prompt, view: View, *, summary: bool) -> dict[str, Any]:
    cells = view.cells
    if summary:
        cells = knowledge_of(prompt.texts).seen.within(square(view.x, view.y, _note_size(prompt.texts[0]) // 2))
    return {"title": f"Around ({view.x}, {view.y})", "text": as_text(cells)}


def answer_quiz(prompt: Prompt, rng: Random) -> dict[str, Any] | None:
    full_map = knowledge_of([prompt.last]).map
    return {"goal": positions(full_map.goals)[0], "marks": positions(full_map.marks)} if full_map else None


def _places(prompt: Prompt) -> dict[int, tuple[int, int]]:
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
