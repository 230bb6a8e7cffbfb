"""The maze in words and pictures, for the report and the tape viewer."""

from collections.abc import Iterator, Mapping
from typing import Any

from bearsword.agents.llm.tapes.viewing.frames import Telling
from bearsword.support.phrases import counted
from bearsword.tasks.maze.game.maps import PLAYER, with_player

_CHANCES = {
    "slip": "a move slips",
    "wrong_note": "a read brings a random note",
    "distraction": "a forced step distracts",
    "interrupt": "the context is emptied after a turn",
    "summary_loss": "a summary loses a given fact",
}


def setting(keys: Mapping[str, Any]) -> Iterator[str]:
    if keys.get("layout"):
        maze = "A maze of the config's own"
    elif keys["maze"] == "generated":
        maze = f"Generated {keys['size']} by {keys['size']} mazes"
    else:
        maze = f"The {keys['maze']} maze"
    yield f"{maze}, {'with' if keys['map_note'] else 'without'} the map as a note."
    yield f"An episode lasts up to {keys['episode_turns']:,} turns."
    if keys.get("visits", 1) > 1:
        notes = "with its notes kept" if keys["keep_notes"] else "each with new notes"
        yield f"A maze is played for {keys['visits']:,} episodes, {notes}."
    if keys.get("lessons"):
        yield "A model draws a lesson from each episode, and keeps it."
    later = f", and {keys['later_context']:,} after turn {keys['change_turn']:,}" if keys.get("change_turn") else ""
    yield f"The context holds {counted(keys['context'], 'exchange')}{later}."
    if keys["note_size"] < keys["size"]:
        yield f"A note describes a square of {keys['note_size']} by {keys['note_size']} cells at most."
    if keys.get("force"):
        yield f"Memory steps are forced by {keys['force']}."
    if chances := [f"{event}, {keys[key]:g}" for key, event in _CHANCES.items() if keys.get(key)]:
        yield f"Chances for a simulated agent: {'; '.join(chances)}."


def prices(keys: Mapping[str, Any]) -> str:
    if keys["reward"] == "original":
        return (
            f"A turn pays the change in a mix of the action's success (weight {keys['success_weight']:g}) "
            "and the spread of the notes. Reads and writes are free."
        )
    pay = f"A win pays {keys['goal_reward']:g}" if keys["reward"] == "goal" else "Each step nearer to a win pays 1"
    cost = f"Each read or write costs {keys['op_cost']:g}" if keys["op_cost"] else "Reads and writes are free"
    return f"{pay}. {cost}."


def _turn_in_words(turn: Mapping[str, Any]) -> str:
    return f"{turn['action']}: {turn['outcome'].replace('_', ' ')}"


def _maze_before(turn: Mapping[str, Any]) -> list[str]:
    return with_player(turn["maze"], *turn["position"])


# Each glyph's background, and its own colour, which is none for those that show as a colour alone.
_COLOURS = {
    "■": ("#343842", ""),
    "□": ("#f4f4f4", ""),
    "Ｓ": ("#bed7ee", "#111"),
    "Ｇ": ("#009e73", "#fff"),
    "◎": ("#784820", "#fff"),
    "△": ("#e69f00", "#111"),
    PLAYER: ("#0072b2", "#fff"),
}
TELLING = Telling(_turn_in_words, _maze_before, _COLOURS, "▼ player, S start, G goal, △ sword, ◎ bear")
