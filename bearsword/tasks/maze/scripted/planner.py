"""The next action, planned from a chart alone.

The agent heads for the goal where it knows a way; else, unarmed, for a sword or a ？; else for the nearest unknown
cell. It fights a bear that is in its way. Equally good first steps are drawn at random.
"""

import numpy as np

from bearsword.support.chance import below, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.maze.game.names import Action
from bearsword.tasks.maze.game.rules import MOVES_IN, STEP_X, STEP_Y
from bearsword.tasks.maze.scripted.chart import CELL_SET, CHART, NOTHING, holds

PLANNER = record(chart=CHART, passable=CELL_SET, reached=CELL_SET)

_ONE = np.uint64(1)


@inline
def plan_move(planner: Record, x: int, y: int, armed: bool, sword_near: bool, stream: Array) -> int:
    """The `Action` to take at (x, y), given `planner.chart`."""
    chart = planner.chart
    if sword_near and not armed:
        return Action.TAKE.value
    dangerous = NOTHING if armed else ~NOTHING
    for row in range(chart.rows):
        planner.passable[row] = chart.open[row] & ~((chart.bears[row] | chart.marks[row]) & dangerous)
    steps = _first_steps(planner, chart.goals, NOTHING, x, y)
    if steps == 0 and not armed:
        steps = _first_steps(planner, chart.swords, NOTHING, x, y)
    if steps == 0 and not armed:
        steps = _first_steps(planner, chart.marks, NOTHING, x, y)
    if steps == 0:
        steps = _first_steps(planner, chart.known, ~NOTHING, x, y)
    if steps == 0:
        return below(stream, 4)
    move = int(MOVES_IN[steps, 1 + below(stream, MOVES_IN[steps, 0])])
    return Action.FIGHT.value if holds(chart.bears, x + STEP_X[move], y + STEP_Y[move]) else move


@inline
def fumble(action: int, forced_steps: int, slip: float, distraction: float, stream: Array) -> int:
    """What is really done: a random move if a forced step distracts, or a move not meant if the agent slips."""
    focus = 1.0
    for _ in range(forced_steps if distraction > 0.0 else 0):
        focus *= 1.0 - distraction
    draw = uniform(stream)
    if draw >= focus:
        return below(stream, 4)
    if draw >= focus * slip:
        return action
    return (action + 1 + below(stream, 3)) % 4 if action <= Action.RIGHT else below(stream, 4)


@kernel
def _first_steps(planner: Record, targets: Array, invert: np.uint64, x: int, y: int) -> int:
    """The moves that begin a shortest way to a target, one bit each. The search floods out from all targets at once."""
    reached, rows = planner.reached, planner.chart.rows
    growth = NOTHING
    for row in range(rows):
        reached[row] = targets[row] ^ invert
        growth |= reached[row]
    while growth:
        steps = 0
        for move in range(4):
            steps |= holds(reached, x + STEP_X[move], y + STEP_Y[move]) << move
        if steps:
            return steps
        growth = NOTHING
        above, here = reached[0], reached[1]
        for row in range(1, rows - 1):
            beneath = reached[np.uint64(row + 1)]
            new = (above | beneath | here << _ONE | here >> _ONE) & planner.passable[np.uint64(row)] & ~here
            reached[np.uint64(row)] = here | new
            growth |= new
            above, here = here, beneath
    return 0
