"""A frame as lines of plain text."""

from collections.abc import Iterator
from textwrap import indent

from pydantic_core import to_json

from bearsword.agents.llm.messages import text_of, transcript
from bearsword.agents.llm.tape_format import Event
from bearsword.agents.llm.tapes.viewing.frames import TapedCall, TurnFrame
from bearsword.bandits.arms import FORCED, Write
from bearsword.support.phrases import counted

WIDTH = 100
_WRITES = {Write.APPEND: "an append", Write.SUMMARY: "a summary"}


def title_of(header: Event) -> str:
    labels = header.get("labels") or {"task": header.get("task"), "model": header.get("agent", {}).get("model")}
    return ", ".join(
        f"{key} {value}" for key, value in (labels | {"seed": header.get("seed")}).items() if value is not None
    )


def heading_of(frame: TurnFrame) -> str:
    turn = frame.turn
    if turn is None:
        return (
            f"{frame.unit.capitalize()} {frame.number}" if frame.finished else f"After {frame.unit} {frame.number - 1}"
        )
    result = ", ".join(filter(None, [frame.words, f"reward {turn['reward']:+.2f}"]))
    parts = f"Turn {frame.number}, episode {turn['episode']}", arm_in_words(turn["arm"]), result
    return " | ".join(filter(None, parts))


def arm_in_words(arm: int) -> str:
    """Arm 0 has no words: a workflow's turns all count as arm 0, whatever it forces.

    >>> [arm_in_words(arm) for arm in (0, 1, 3, 8)]
    ['', 'an append', '1 read', '2 reads and a summary']
    """
    reads, write = FORCED[arm].tolist()
    return " and ".join(filter(None, [reads and counted(reads, "read"), _WRITES.get(write)]))


def story_of(frame: TurnFrame, *, prompts: bool = False) -> Iterator[str]:
    """What happened, a line each."""
    for event in frame.events:
        if isinstance(event, TapedCall):
            if prompts:
                yield indent(transcript(event.messages), "      | ", lambda line: True)
            said = "(the prompt was too long)" if event.reply is None else text_of(event.reply) or "(an empty reply)"
            yield f"model   {said}" if prompts else _line("model", said)
            if event.cut_off:
                yield _line("", "(cut off at max_tokens)")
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
