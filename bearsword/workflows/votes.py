"""Several answers to one step, and the count that picks the most common."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python


class Voter(NamedTuple):
    """None stands for the agent's own."""

    model: str | None = None
    temperature: float | None = None


class Ballot(NamedTuple):
    """A call that has not been made."""

    tool: str
    arguments: Mapping[str, Any]


class Majority(NamedTuple):
    ballot: Ballot
    """The first of those that agree."""
    votes: int
    asked: int
    """Voters, with those that gave no valid call."""


@dataclass(frozen=True)
class Poll:
    voters: tuple[Voter, ...]
    by: tuple[str, ...] = ()
    """The arguments in which two calls must agree. By default, all."""
    ask_all: bool = False
    """Go on after the winner is certain."""

    def count(self, ask: Callable[[Voter], Ballot | None]) -> Majority | None:
        """The most common call, or in a tie the one that was made first. None where no call was valid."""
        first: dict[Hashable, Ballot] = {}
        tally: Counter[Hashable] = Counter()
        asked = 0
        for asked, voter in enumerate(self.voters, 1):
            if ballot := ask(voter):
                first.setdefault(answer := self._answer(ballot), ballot)
                tally[answer] += 1
            if not self.ask_all and _lead(tally.values()) > len(self.voters) - asked:
                break
        return next((Majority(first[answer], votes, asked) for answer, votes in tally.most_common(1)), None)

    def _answer(self, ballot: Ballot) -> Hashable:
        counted = {name: value for name, value in ballot.arguments.items() if not self.by or name in self.by}
        return ballot.tool, _comparable(to_jsonable_python(counted, fallback=str))


def _lead(votes: Iterable[int]) -> int:
    most, next_most, *_ = sorted([*votes, 0, 0], reverse=True)
    return most - next_most


def _comparable(value: Any) -> Hashable:
    """Without letter case, spacing and a final full stop, which differ between samples of one answer.

    >>> _comparable({"city": " New  York."}) == _comparable({"city": "new york"})
    True
    """
    if isinstance(value, dict):
        return frozenset((key, _comparable(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    text = unicodedata.normalize("NFKC", str(value)).casefold()
    return " ".join(text.split()).removesuffix(".").removesuffix("。")
