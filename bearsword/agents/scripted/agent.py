"""One turn of the scripted agent: look, read, write, plan, move.

It knows the current view and what its last `context` exchanges show, and nothing else. A view with its move is one
exchange, and so is each read and each write, so forced steps push older views out.
"""

from typing import NamedTuple

import numpy as np

from bearsword.agents.scripted.chart import CELL_SET, CHART, NOTHING, bit, fill_square, reveal, survey
from bearsword.agents.scripted.context import CONTEXT, add_exchange, empty, oldest_held, recall
from bearsword.agents.scripted.notes import NEVER, NO_NOTE, NOTE, choose_note
from bearsword.agents.scripted.planner import PLANNER, fumble, plan_move
from bearsword.agents.scripted.spread import SPREAD, count_newest, count_read
from bearsword.arms import MAX_READS, Write
from bearsword.chance import STREAM, Purpose, restart
from bearsword.kernels import Array, Record, inline, kernel, record
from bearsword.maze.names import Cell
from bearsword.maze.rules import USUAL_VIEW, is_near

AGENT = record(
    slip=np.float64,
    distraction=np.float64,
    wrong_note=np.float64,
    note_size=np.int64,
    map_note=np.bool_,
    stream=STREAM,
    note_count=np.int64,
    context=CONTEXT,
    spread=SPREAD,
    in_view=CELL_SET,
    seen=CELL_SET,
    no_cells=CELL_SET,
    planner=PLANNER,
    truth=CHART,  # Only `reveal` reads the cells of this.
)

_SIGHT = USUAL_VIEW // 2


class Agents(NamedTuple):
    """The state of several agents. Each array has one entry for each."""

    agent: Array
    ring: Array
    """The context's exchanges, as sets of cells."""
    notes: Array
    pages: Array
    """The cells that each note describes."""


def new_agents(count: int, side: int, context: int, episode_turns: int) -> Agents:
    exchanges = min(context, (MAX_READS + 2) * episode_turns + 1)
    return Agents(
        agent=np.zeros(count, AGENT),
        ring=np.zeros((count, exchanges, side + 2), np.uint64),
        notes=np.zeros((count, episode_turns + 1), NOTE),
        pages=np.zeros((count, episode_turns + 1, side + 2), np.uint64),
    )


@kernel
def begin(agents: Agents, index: int, maze: Record, context: int, seed: int, episode: int) -> None:
    agent, notes, pages = agents.agent[index], agents.notes[index], agents.pages[index]
    restart(agent.stream, seed, Purpose.AGENT.value, episode)
    survey(agent.truth, maze)
    empty(agent.context, context)
    agent.note_count = agent.spread.reads = agent.spread.dot_products = 0
    if agent.map_note:
        _new_note(agent, notes, maze)
        notes[0].is_map = True
        for row in range(agent.truth.rows):
            pages[0, row] = bit(maze.width) - bit(0) if 0 < row <= maze.height else NOTHING
        count_newest(agent.spread, pages, 1, agent.truth.rows, 1.0)


@inline
def choose_action(agents: Agents, index: int, maze: Record, reads: int, write: int) -> int:
    agent, ring, notes, pages = agents.agent[index], agents.ring[index], agents.notes[index], agents.pages[index]
    rows = agent.truth.rows
    fill_square(agent.in_view, rows, maze.x, maze.y, _SIGHT)
    for _ in range(reads):
        _read(agent, ring, notes, pages, maze)
    if write != Write.NONE:
        _write(agent, ring, notes, pages, maze, write)
        add_exchange(agent.context, ring, rows, agent.no_cells)
    recall(agent.context, ring, rows, agent.in_view, agent.seen)
    has_map = agent.map_note and notes[0].read_at >= oldest_held(agent.context)
    reveal(agent.planner.chart, agent.truth, agent.seen, has_map)
    sword_near = not maze.armed and is_near(maze, maze.x, maze.y, Cell.SWORD.value)
    action = plan_move(agent.planner, maze.x, maze.y, maze.armed, sword_near, agent.stream)
    add_exchange(agent.context, ring, rows, agent.in_view)
    return fumble(action, reads + (write != Write.NONE), agent.slip, agent.distraction, agent.stream)


@inline
def _read(agent: Record, ring: Array, notes: Array, pages: Array, maze: Record) -> None:
    held = oldest_held(agent.context)
    note = choose_note(notes, agent.note_count, maze.x, maze.y, agent.note_size, held, agent.wrong_note, agent.stream)
    cells = agent.no_cells[:]
    if note != NO_NOTE:
        notes[note].read_at = agent.context.clock
        count_read(agent.spread, note)
        if not notes[note].is_map:  # The map's cells are not seen: it shows ？ for a bear or a sword.
            cells = pages[note]
    add_exchange(agent.context, ring, agent.truth.rows, cells)


@inline
def _write(agent: Record, ring: Array, notes: Array, pages: Array, maze: Record, write: int) -> None:
    """Append the view to the newest note if it fits that note's square, or start a note."""
    rows, radius = agent.truth.rows, agent.note_size // 2
    newest = notes[max(agent.note_count - 1, 0)]
    fits = agent.note_count > agent.map_note and max(abs(newest.x - maze.x), abs(newest.y - maze.y)) + _SIGHT <= radius
    if write == Write.APPEND and fits:
        count_newest(agent.spread, pages, agent.note_count, rows, -1.0)
        newest.read_at = NEVER  # Any copy in the context is now out of date.
        page = pages[agent.note_count - 1]
        for row in range(rows):
            page[row] |= agent.in_view[row]
    else:
        page = pages[agent.note_count]
        _new_note(agent, notes, maze)
        fill_square(page, rows, maze.x, maze.y, radius if write == Write.SUMMARY else _SIGHT)
        recall(agent.context, ring, rows, agent.in_view, agent.seen)
        for row in range(rows):
            page[row] &= agent.seen[row]
    count_newest(agent.spread, pages, agent.note_count, rows, 1.0)


@inline
def _new_note(agent: Record, notes: Array, maze: Record) -> None:
    note = notes[agent.note_count]
    note.x, note.y, note.is_map, note.read_at = maze.x, maze.y, False, NEVER
    agent.note_count += 1
