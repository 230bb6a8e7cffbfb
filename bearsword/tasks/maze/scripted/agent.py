"""One turn of the scripted agent: look, read, write, plan, move.

It knows the current view and what its last `context` exchanges show, and nothing else. A view with its move is one
exchange, and so is each read and each write, so forced steps push older views out. A read shows its note, and a write
shows what was written unless it was made on a branch. A test holds this equal to the prompt that a model gets.
"""

from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import MAX_READS, Write
from bearsword.support.chance import STREAM, Purpose, restart
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.maze.game.names import Action
from bearsword.tasks.maze.game.rules import USUAL_VIEW, is_useful
from bearsword.tasks.maze.scripted.chart import CHART, NOTHING, SIGHTING, bit, fill_square, reveal, survey
from bearsword.tasks.maze.scripted.context import CONTEXT, add_exchange, empty, oldest_held, recall
from bearsword.tasks.maze.scripted.notes import HINTS, NEVER, NO_NOTE, NOTE, choose_note
from bearsword.tasks.maze.scripted.planner import PLANNER, fumble, plan_move
from bearsword.tasks.maze.scripted.spread import SPREAD, count_newest, count_read
from bearsword.tasks.maze.scripted.summary import summarise

AGENT = record(
    slip=np.float64,
    distraction=np.float64,
    wrong_note=np.float64,
    summary_loss=np.float64,
    summary_cells=np.int64,
    note_size=np.int64,
    map_note=np.bool_,
    keep_notes=np.bool_,
    sighting_rows=np.int64,
    unforced=np.bool_,  # This and the next two: whether `force` is none, inject or branch.
    injected=np.bool_,
    branched=np.bool_,
    stream=STREAM,
    note_count=np.int64,
    appends=np.int64,  # To the newest note.
    hints_read_at=(np.int64, (HINTS,)),
    context=CONTEXT,
    spread=SPREAD,
    in_view=SIGHTING,
    seen=SIGHTING,
    no_cells=SIGHTING,
    planner=PLANNER,
    truth=CHART,  # Only `reveal` reads the cells of this.
)

_SIGHT = USUAL_VIEW // 2
MOST_APPENDS = 500  # About as many views as a note of a model's store has room for.


class Agents(NamedTuple):
    """The state of several agents. Each array has one entry for each."""

    agent: Array
    ring: Array
    """The context's exchanges, as sightings."""
    notes: Array
    pages: Array
    """The sighting that each note holds."""


def new_agents(count: int, side: int, context: int, episode_turns: int, lasting_episodes: int) -> Agents:
    """Notes last for `lasting_episodes`."""
    exchanges = min(context, (MAX_READS + 2) * episode_turns + 1)
    notes, rows = lasting_episodes * episode_turns + 1, (side + 2) * min(lasting_episodes, 2)
    agents = np.zeros(count, AGENT)
    agents["keep_notes"] = lasting_episodes > 1
    return Agents(
        agent=agents,
        ring=np.zeros((count, exchanges, rows), np.uint64),
        notes=np.zeros((count, notes), NOTE),
        pages=np.zeros((count, notes, rows), np.uint64),
    )


@kernel
def begin(agents: Agents, index: int, maze: Record, context: int, seed: int, episode: int, notes_kept: bool) -> None:
    agent, notes, pages = agents.agent[index], agents.notes[index], agents.pages[index]
    restart(agent.stream, seed, Purpose.AGENT.value, episode)
    survey(agent.truth, maze)
    empty(agent.context, context)
    agent.sighting_rows = agent.truth.rows * (1 + agent.keep_notes)
    agent.spread.reads = 0
    agent.hints_read_at[:] = NEVER
    if notes_kept:
        return
    agent.note_count = agent.spread.dot_products = 0
    if agent.map_note:
        _new_note(agent, notes, maze)
        notes[0].is_map = True
        for row in range(agent.truth.rows):
            pages[0, row] = bit(maze.width) - bit(0) if 0 < row <= maze.height else NOTHING
        count_newest(agent.spread, pages, 1, agent.truth.rows, 1.0)


@inline
def choose_action(agents: Agents, index: int, maze: Record, reads: int, write: int) -> int:
    agent, ring, notes, pages = agents.agent[index], agents.ring[index], agents.notes[index], agents.pages[index]
    rows = agent.sighting_rows
    _look(agent, maze)
    for _ in range(reads):
        _read(agent, ring, notes, pages, maze)
    if write != Write.NONE:
        _write(agent, ring, notes, pages, maze, write)
    recall(agent.context, ring, rows, agent.in_view, agent.seen)
    has_map = agent.map_note and notes[0].read_at >= oldest_held(agent.context)
    reveal(agent.planner.chart, agent.truth, agent.seen, agent.seen[rows - agent.truth.rows :], has_map)
    sword_near = not maze.armed and is_useful(maze, Action.TAKE.value)
    action = plan_move(agent.planner, maze.x, maze.y, maze.armed, sword_near, agent.stream)
    add_exchange(agent.context, ring, rows, agent.in_view)
    return fumble(action, reads + (write != Write.NONE), agent.slip, agent.distraction, agent.stream)


@inline
def _look(agent: Record, maze: Record) -> None:
    truth, view = agent.truth, agent.in_view
    fill_square(view, truth.rows, maze.x, maze.y, _SIGHT)
    for row in range(agent.sighting_rows - truth.rows):
        player = bit(maze.x) if row == maze.y + 1 else NOTHING  # It hides a sword that it stands on.
        view[truth.rows + row] = view[row] & (truth.bears[row] | truth.swords[row]) & ~player


@inline
def _read(agent: Record, ring: Array, notes: Array, pages: Array, maze: Record) -> None:
    held, wrong_note = oldest_held(agent.context), 0.0 if agent.injected else agent.wrong_note
    note = choose_note(notes, agent.note_count, maze.x, maze.y, agent.note_size, held, wrong_note, agent.stream)
    if agent.injected and (note == NO_NOTE or notes[note].read_at >= held) and _reads_a_hint(agent, held):
        note = NO_NOTE
    cells = agent.no_cells[:]
    if note != NO_NOTE:
        notes[note].read_at = agent.context.clock
        count_read(agent.spread, note)
        if not notes[note].is_map:  # The map's cells are not seen: it shows ？ for a bear or a sword.
            cells = pages[note]
    add_exchange(agent.context, ring, agent.sighting_rows, cells)


@inline
def _reads_a_hint(agent: Record, held: int) -> bool:
    """The host injects a hint that is not in the context before it repeats a note."""
    for hint in range(HINTS):
        if agent.hints_read_at[hint] < held:
            agent.hints_read_at[hint] = agent.context.clock
            return True
    if agent.note_count == 0:
        agent.hints_read_at[0] = agent.context.clock
    return False


@inline
def _write(agent: Record, ring: Array, notes: Array, pages: Array, maze: Record, write: int) -> None:
    """Append the view to the newest note if it fits there, or start a note."""
    rows, sighting_rows, radius = agent.truth.rows, agent.sighting_rows, agent.note_size // 2
    newest = notes[max(agent.note_count - 1, 0)]
    fits = agent.note_count > agent.map_note and max(abs(newest.x - maze.x), abs(newest.y - maze.y)) + _SIGHT <= radius
    written = agent.in_view[:]
    if write == Write.APPEND and fits and agent.appends < MOST_APPENDS:
        count_newest(agent.spread, pages, agent.note_count, rows, -1.0)
        newest.read_at = NEVER  # Any copy in the context is now out of date.
        agent.appends += 1
    else:
        _new_note(agent, notes, maze)
        pages[agent.note_count - 1, :sighting_rows] = NOTHING
        if not (agent.branched or agent.injected):  # The host that injects counts only reads as being in the context.
            notes[agent.note_count - 1].read_at = agent.context.clock
    if write == Write.SUMMARY:
        written = agent.seen[:]
        recall(agent.context, ring, sighting_rows, agent.in_view, written)
        summarise(written, rows, maze.x, maze.y, radius, agent.summary_cells, agent.summary_loss, agent.stream)
        for row in range(rows, sighting_rows):
            written[row] &= written[row - rows]
    page = pages[agent.note_count - 1]
    for row in range(sighting_rows):
        page[row] |= written[row]
    count_newest(agent.spread, pages, agent.note_count, rows, 1.0)
    add_exchange(agent.context, ring, sighting_rows, agent.no_cells[:] if agent.branched else written)


@inline
def _new_note(agent: Record, notes: Array, maze: Record) -> None:
    note = notes[agent.note_count]
    note.x, note.y, note.is_map, note.read_at = maze.x, maze.y, False, NEVER
    agent.note_count += 1
    agent.appends = 0
