"""One user's pieces as conversations, in order of time, with each message once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.logs.shapes import Shape
from bearsword.tasks.conversation.data.records import ASSISTANT, USER

IDLE_SECONDS = 30 * 60
"""Where nothing else tells conversations apart, a silence this long ends one."""

_DAY = 86_400
_RECENT = 20  # How many of a user's last conversations a call with no id may continue.


class Said(NamedTuple):
    role: str
    text: str


@dataclass
class Part:
    """A piece, with only what the user and the assistant said."""

    shape: Shape
    number: int
    where: str
    conversation: str
    said: list[Said]
    details: list[dict[str, Any]]
    """For each of `said`, its id and its labels."""
    seconds: float | None
    trace: str = ""
    is_root: bool = True
    position: float = 0

    @property
    def history(self) -> list[Said]:
        """What comes before the turn that it is about."""
        roles = [role for role, _ in self.said]
        replies = [place for place in range(len(roles) - 1) if roles[place : place + 2] == [ASSISTANT, USER]]
        return self.said[: replies[-1] + 1] if replies and USER in roles[: replies[-1]] else []


@dataclass
class Joined:
    first: Part
    last: Part
    said: list[Said] = field(default_factory=list)
    details: list[dict[str, Any]] = field(default_factory=list)


def joined(parts: list[Part], flaws: Counter[Flaw]) -> list[Joined]:
    parts = _in_order(list(_without_side_calls(list(_once_each(parts, flaws)), flaws)))
    repeats_history = any(part.shape == Shape.CALL and part.history for part in parts)
    talks, named, by_opening = list[Joined](), dict[str, Joined](), defaultdict[Said, list[Joined]](list)
    for part in parts:
        if part.conversation:
            talk = named.get(part.conversation)
        else:
            talk = _continued(part, by_opening[part.said[0]][-_RECENT:], talks[-_RECENT:], repeats_history)
        if talk is None:
            talks.append(talk := Joined(part, part))
            named[part.conversation] = talk
            by_opening[part.said[0]].append(talk)
        _add_new(talk, part, flaws)
        talk.last = part
    return talks


def _without_side_calls(parts: list[Part], flaws: Counter[Flaw]) -> Iterator[Part]:
    """An agent's trace has calls that the user never sees, such as a guard, a rewritten query or a title."""
    traces = defaultdict[str, list[Part]](list)
    for part in parts:
        if part.trace and part.shape == Shape.CALL:
            traces[part.trace].append(part)
    kept = {part.number for calls in traces.values() for part in _main_calls(calls)}
    for part in parts:
        if part.trace not in traces or part.shape != Shape.CALL or part.number in kept:
            yield part
        else:
            flaws[Flaw.INNER_CALL] += 1


def _main_calls(calls: list[Part]) -> list[Part]:
    answered = [call for call in calls if call.said[-1].role == ASSISTANT] or calls
    if roots := [call for call in answered if call.is_root]:
        return roots
    # A side call has no history, and wraps the user's words in its instructions.
    with_history = [call for call in answered if call.history]
    return with_history or [min(reversed(_in_order(answered)), key=lambda call: len(call.said[0].text))]


def _in_order(parts: list[Part]) -> list[Part]:
    """By time. One with no time stays after the one before it in the file."""
    latest = next((part.seconds for part in parts if part.seconds is not None), 0.0)
    ties = defaultdict[tuple[float, str], list[Part]](list)
    for part in parts:
        latest = latest if part.seconds is None else part.seconds
        ties[latest, part.conversation].append(part)
    # In a table that starts from the newest, a reply stands before its message, and the two often share a time.
    roles = [(tie[0].said[0].role, tie[-1].said[0].role) for tie in ties.values() if tie[0].seconds is not None]
    step = -1 if roles.count((ASSISTANT, USER)) > roles.count((USER, ASSISTANT)) else 1
    ordered = (ties[key][::step] for key in sorted(ties, key=lambda key: key[0]))
    return [part for tie in ordered for part in sorted(tie, key=lambda part: part.position * bool(part.conversation))]


def _once_each(parts: list[Part], flaws: Counter[Flaw]) -> Iterator[Part]:
    """Exports that overlap repeat records. With nothing to tell them by, a repeat may have been said twice."""
    seen = set()
    for part in parts:
        clock = part.seconds if part.seconds and part.seconds % _DAY else None
        marks = clock, part.trace, part.position, str(part.details[0].get("id", ""))
        if (record := (part.conversation, *part.said, *marks)) in seen and any(marks):
            flaws[Flaw.DUPLICATE_MESSAGE] += len(part.said)
        else:
            seen.add(record)
            yield part


def _continued(part: Part, alike: list[Joined], recent: list[Joined], repeats_history: bool) -> Joined | None:
    """The conversation of a piece that names none."""
    for talk in reversed(alike if part.shape != Shape.ROW else []):
        shared = min(len(part.said), len(talk.said))
        if part.said[:shared] == talk.said[:shared] and (len(part.said) > shared or part.shape == Shape.CONVERSATION):
            return talk
    if part.shape == Shape.CONVERSATION or not recent:
        return None
    if history := part.history:
        return next((talk for talk in reversed(recent) if history[-1] in talk.said[-4:]), None)
    before, now = recent[-1].last.seconds, part.seconds
    is_idle = before is not None and now is not None and now - before > IDLE_SECONDS
    return None if is_idle or repeats_history or recent[-1].first.conversation else recent[-1]


def _add_new(talk: Joined, part: Part, flaws: Counter[Flaw]) -> None:
    keep, start = _overlap(talk.said, part) if part.shape != Shape.ROW else (len(talk.said), 0)
    flaws[Flaw.REPEATED_HISTORY] += start
    flaws[Flaw.OTHER_BRANCH] += len(talk.said) - keep
    talk.said[keep:], talk.details[keep:] = part.said[start:], part.details[start:]


def _overlap(known: list[Said], part: Part) -> tuple[int, int]:
    """How many of the known messages stay, and how many of the piece's are already among them."""
    said, history = part.said, part.history
    starts = _places(known, said[0], max(len(known) - len(said), 0))
    overlaps = [len(known) - start for start in starts if known[start:] == said[: len(known) - start]]
    is_opening = said == known[: len(said)]
    if part.shape == Shape.CALL and len(history) in overlaps:
        return len(known), len(history)
    if is_opening and (history or part.shape == Shape.CONVERSATION):
        return len(known), len(said)
    if overlaps and (history or overlaps[0] < len(said) or said[-1].role == USER):
        return len(known), overlaps[0]
    # The history differs from what is known: a reply was retried, a message edited, or a prompt was dressed up.
    last_turn = max((place for place, (role, _) in enumerate(known) if role == USER), default=len(known))
    for count in range(len(history), 0, -1):
        if places := list(_places(known, history[count - 1], 0)):
            return (last_turn if places[-1] + 1 == last_turn else len(known)), count
    is_retry = len(known) == 2 and known[0] == said[0]
    return (0 if is_retry and history else len(known)), 0


def _places(known: list[Said], wanted: Said, first: int) -> Iterable[int]:
    return (place for place in range(first, len(known)) if known[place] == wanted)
