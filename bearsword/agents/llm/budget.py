"""Limits on calls, tokens and cost, shared by the runs of a sweep."""

from collections.abc import Callable
from pathlib import Path
from threading import Condition
from typing import Any

from pydantic import Field, field_serializer, field_validator

from bearsword.agents.llm.messages import Reply, RequestError
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import REQUEST, TURNED_AWAY, read_lines
from bearsword.agents.llm.tapes.tape import reply_in
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError

UNLIMITED = "unlimited"

_NOTHING = Reply(None)


class Limits(CheckedKeys):
    """Totals over every attempt, so that running a command again cannot spend them again.

    The word `unlimited` lifts a limit, which then reads as None.
    """

    calls: int | None = Field(default=2000, ge=0)
    tokens: int | None = Field(default=5_000_000, ge=0)
    cost: float | None = Field(default=2.0, ge=0)
    """In US dollars."""

    @field_validator("*", mode="before")
    @classmethod
    def _lift_only_on_purpose(cls, limit: Any) -> Any:
        if limit is None:  # As a key that was left empty gives.
            raise ValueError(f"give a number, or the word {UNLIMITED}.")
        return None if isinstance(limit, str) and limit.casefold() == UNLIMITED else limit

    @field_serializer("*")
    def _name_a_lifted_limit(self, limit: float | None) -> Any:
        return UNLIMITED if limit is None else limit


class LimitError(UserError):
    """The next call could pass a limit. The tape holds everything that was paid for."""


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.spent = dict.fromkeys(Limits.model_fields, 0.0)
        self._unsettled = 0
        """Requests whose usage never came back."""
        self._in_flight: list[dict[str, float]] = []
        self._settled = Condition()
        self.stopped = ""
        """Why no further call is allowed, once none is."""

    def add(self, reply: Reply) -> None:
        for key, amount in amounts(reply).items():
            self.spent[key] += amount

    def add_tape(self, path: Path, after_turn: int = 0) -> None:
        """Count what a tape has spent. A request counts at its most, unless the next line gives its usage."""
        held: Reply | None = None
        turns = 0
        for event, _ in read_lines(path):
            kind = event["type"]
            turns += kind == "turn"
            if turns < after_turn:
                continue
            if kind == REQUEST:
                if held:
                    self._settle(held, None)
                held = Reply(None, event["prompt_tokens"], event["completion_tokens"], event["cost"])
            elif reply := _NOTHING if kind == TURNED_AWAY else reply_in(event):
                self._settle(held or reply, None if event.get("answer", {}).get("estimated") else reply)
                held = None
        if held:
            self._settle(held, None)

    @property
    def share_spent(self) -> float:
        """How near the nearest limit is, from 0 to 1."""
        limits = self.limits.model_dump(exclude_none=True)
        return max((min(self.spent[key] / limit, 1) if limit else 1 for key, limit in limits.items()), default=0)

    def stop(self, reason: str) -> None:
        """Refuse every further call."""
        with self._settled:
            self.stopped = self.stopped or reason
            self._settled.notify_all()

    def pay(self, most: Reply, call: Callable[[], Reply]) -> Reply:
        """Make a call only if, at its highest cost, it keeps within the limits. Only known usage frees that amount."""
        self._hold(most)
        used = None
        try:
            reply = call()
            used = None if reply.estimated else reply
            return reply
        except RequestError as error:
            used = None if error.may_be_billed else _NOTHING
            raise
        finally:
            self._release(most, used)

    def _hold(self, most: Reply) -> None:
        held = amounts(most)
        with self._settled:
            # Calls in flight usually cost less than was held for them, so wait before giving up.
            while (passed := self._passed(held)) and self._in_flight and not self.stopped:
                self._settled.wait()
            if passed:
                self.stop(passed)
            if self.stopped:
                raise LimitError(self.stopped)
            self._in_flight.append(held)

    def _release(self, most: Reply, used: Reply | None) -> None:
        with self._settled:
            self._in_flight.remove(amounts(most))
            self._settle(most, used)
            self._settled.notify_all()

    def _settle(self, most: Reply, used: Reply | None) -> None:
        self._unsettled += used is None
        self.add(used or most)

    def _passed(self, held: dict[str, float]) -> str | None:
        for key, spent in self.spent.items():
            limit = getattr(self.limits, key)
            if limit is not None and spent + held[key] + sum(other[key] for other in self._in_flight) > limit:
                show = "${:,.4f}".format if key == "cost" else "{:,.0f}".format
                next_call = "" if key == "calls" else f", and the next call could take {show(held[key])}"
                used = f"{show(spent)} of {show(limit)} spent{next_call}"
                if self._unsettled:
                    used += f". Requests with no reply or no usage count in full, and there were {self._unsettled:,}"
                return f"Stopped at the limit on {key}: {used}. To go on, raise that limit and run again."
        return None


def budget_for(settings: ModelSettings, limits: Limits | None) -> Budget | None:
    """Without `limits`, a paid model has the default ones and a free model has none."""
    return None if limits is None and settings.is_free else Budget(limits or Limits())


def amounts(reply: Reply) -> dict[str, float]:
    return {"calls": 1, "tokens": reply.prompt_tokens + reply.completion_tokens, "cost": reply.cost or 0.0}
