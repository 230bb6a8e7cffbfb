"""A frame as lines of plain text."""

from collections.abc import Iterator
from textwrap import indent

from pydantic_core import to_json

from bearsword.agents.llm.messages import text_of, transcript
from bearsword.agents.llm.tape_format import Event
from bearsword.agents.llm.viewing.frames import Call, Frame

WIDTH = 100
PLAYER = "▼"


def title_of(facts: Event) -> str:
    labels = facts.get("labels") or {"task": facts.get("task"), "model": facts.get("agent", {}).get("model")}
    return ", ".join(
        f"{key} {value}" for key, value in (labels | {"seed": facts.get("seed")}).items() if value is not None
    )


def heading_of(frame: Frame) -> str:
    turn = frame.turn
    if turn is None:
        return (
            f"{frame.unit.capitalize()} {frame.number}" if frame.finished else f"After {frame.unit} {frame.number - 1}"
        )
    result = f"{turn['action']}: {turn['outcome']}, reward {turn['reward']:+.2f}"
    return f"Turn {frame.number}, episode {turn['episode']}, arm {turn['arm']} | {result}"


def maze_of(frame: Frame) -> list[str]:
    rows = list(frame.maze)
    if frame.turn:
        x, y = frame.turn["position"]
        rows[y] = rows[y][:x] + PLAYER + rows[y][x + 1 :]
    return rows


def story_of(frame: Frame, *, prompts: bool = False) -> Iterator[str]:
    """What happened, a line each."""
    for event in frame.events:
        if isinstance(event, Call):
            if prompts:
                yield indent(transcript(event.messages), "      | ", lambda line: True)
            said = "(the prompt was too long)" if event.reply is None else text_of(event.reply) or "(an empty reply)"
            yield f"model   {said}" if prompts else _line("model", said)
            yield from (_line("result", result) for result in event.results)
        elif event["type"] == "step" and event["tool"]:
            yield _line("done", f"{event['tool']}: {event['result']}")
        elif event["type"] == "step":
            yield _line("failed", f"{' OR '.join(event['ends_with'])} {event['result']}")
        else:
            yield _line(event["type"], to_json({key: event[key] for key in event if key != "type"}).decode())


def _line(label: str, text: str) -> str:
    line = f"{label:<7} {' '.join(text.split())}"
    return line if len(line) <= WIDTH else f"{line[: WIDTH - 1]}…"
