"""Where each episode's maze comes from: the classic map, a user's map, or the generator."""

from functools import lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from bearsword.support.chance import STREAM, Purpose, below, restart
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, Record, entry, kernel, record
from bearsword.tasks.maze.game.distances import DISTANCES, NO_WAY, SEARCH, distance_of_player, measure
from bearsword.tasks.maze.game.generator import MAX_BEARS, MIN_SIZE, TREE, generate
from bearsword.tasks.maze.game.maps import CLASSIC, glyph_rows, parse_map
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, MAZE, place_start, set_cell, wall_up

SOURCE = record(
    generated=np.bool_,
    size=np.int64,
    loops=np.int64,
    bears=np.int64,
    orientations=np.int64,
    returns=np.int64,  # How many more episodes each maze is played for, after its first.
    width=np.int64,
    height=np.int64,
    layout=(np.uint8, (MAX_SIDE, MAX_SIDE)),
    # Working space, which the mazes of a vector environment share.
    stream=STREAM,
    tree=TREE,
    search=SEARCH,
)


@kernel
def lay_out(maze: Record, source: Record, seed: int, episode: int) -> None:
    """Put an episode's maze in place. It depends on the seed and the episode's number alone."""
    restart(source.stream, seed, Purpose.EPISODE.value, episode // (source.returns + 1))
    if source.generated:
        generate(maze, source.tree, source.size, source.loops, source.bears, source.stream)
    else:
        _copy_layout(maze, source, below(source.stream, source.orientations))


@kernel
def _copy_layout(maze: Record, source: Record, orientation: int) -> None:
    flip_x, flip_y, transpose = orientation & 1, orientation & 2, orientation & 4
    width, height = source.width, source.height
    wall_up(maze, height if transpose else width, width if transpose else height)
    for row in range(height):
        for column in range(width):
            x = width - 1 - column if flip_x else column
            y = height - 1 - row if flip_y else row
            if transpose:
                x, y = y, x
            set_cell(maze, x, y, source.layout[row, column])
            if source.layout[row, column] == Cell.START:
                place_start(maze, x, y)


@entry
def _shortest_win(mazes: Array, sources: Array, distances: Array) -> int:
    maze, source = mazes[0], sources[0]
    _copy_layout(maze, source, 0)
    measure(maze, distances, source.search)
    return distance_of_player(maze, distances)


_parsed = lru_cache(64)(parse_map)  # Every run of a sweep asks again.


def _layout_source(text: str, orientations: int) -> Array:
    grid = _parsed(text)
    height, width = grid.shape
    source = np.zeros(1, SOURCE)
    source["orientations"], source["width"], source["height"] = orientations, width, height
    source["layout"][0, :height, :width] = grid
    return source


def side_of(source: Array) -> int:
    """The greatest width or height that a source's mazes have."""
    return int(max(source["size"][0], source["width"][0], source["height"][0]))


def shortest_win(text: str) -> int:
    """The fewest actions that win a map."""
    actions = _shortest_win(np.zeros(1, MAZE), _layout_source(text, 1), np.zeros(DISTANCES[1], DISTANCES[0]))
    if actions >= NO_WAY:
        raise UserError("The map cannot be won: walls, or bears with no sword in reach, bar every way to the goal.")
    return actions


def _winnable_and_clean(text: str) -> str:
    shortest_win(text)
    return "\n".join(glyph_rows(parse_map(text)))


class MazeSettings(CheckedKeys):
    maze: Literal["classic", "generated"] = "classic"
    """`classic` takes one of the map's 8 orientations at random."""
    layout: Annotated[str, AfterValidator(_winnable_and_clean)] | None = None
    """Map text, used as given in place of `maze`."""
    size: int = Field(15, ge=MIN_SIZE, le=MAX_SIDE)
    """The side of a generated maze, with its outer wall. An even size has a double wall on two sides."""
    loops: int = Field(0, ge=0, le=MAX_SIDE**2)
    """Walls opened in a generated maze, as far as it has any to spare."""
    bears: int = Field(1, ge=1, le=MAX_BEARS)
    """Bears in a generated maze, as far as it has doors for them."""
    episode_turns: int = Field(400, ge=1, le=100_000)

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> Self:
        for key in ("size", "loops", "bears"):
            idle = self.maze != "generated" or self.layout is not None
            if idle and getattr(self, key) != MazeSettings.model_fields[key].default:
                raise ValueError(f"{key} needs maze: generated, and no layout")
        return self

    def source(self) -> Array:
        if self.layout is not None:
            return _layout_source(self.layout, 1)
        if self.maze == "classic":
            return _layout_source(CLASSIC, 8)
        source = np.zeros(1, SOURCE)
        source["generated"], source["size"], source["loops"], source["bears"] = True, self.size, self.loops, self.bears
        return source
