"""Reading a Scheduler's file or database, which changes nothing in it and holds up no Scheduler that is using it."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE
from bearsword.scheduling.live.database import SCHEMA
from bearsword.scheduling.live.records import SIDES, STATUSES, WAITING, id_of, still_waits
from bearsword.scheduling.live.settings import SchedulerSetup, Settings, stored
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.postgres.address import Address, Location, located


class LoggedConversation(NamedTuple):
    number: int
    key: str
    """A salted hash of its name."""
    side: str
    share: float
    """The chance that it had of going to the learner."""
    started: float
    last: float
    turns: int
    ended: bool
    end_reward: float | None
    whole: bool
    """False once pruning has taken its first decisions."""
    period: int = 0
    user: str | None = None
    """A salted hash of its user's name."""


class LoggedDecision(NamedTuple):
    id: str
    conversation: int
    side: str
    share: float
    time: float
    features: Array
    arm: int
    reads: int
    write: int
    read_chances: tuple[float, ...] | None
    """The probabilities with which 0 to 3 reads were drawn, where they are known."""
    capped: bool
    status: str
    reward: float | None
    """Before prices. None while it waits, and if none came and there is no default."""
    cost: float
    candidates: bytes | None
    """This and the rest are as its `Entry` has them."""
    check: float
    shadowed: bool
    replied: bool


class Period(NamedTuple):
    """A time in which the prices, the recall target and the switch stayed as they were."""

    number: int
    ended: float | None
    paused: bool
    settings: Settings


Rows = Callable[[str], Iterable[Any]]
"""Runs a query."""


class Log:
    def __init__(self, rows: Rows, place: object, now: float, *, is_old: bool = False) -> None:
        """A file that `is_old` lacks the columns of format 3."""
        ((self._token, text),) = rows("SELECT token, setup FROM scheduler")
        if text is None:
            raise UserError(f"No Scheduler has used {place} yet.")
        self._rows, self.now, self._is_old, setup = rows, now, is_old, stored(SchedulerSetup, text)
        self.settings, self.features = setup.settings, setup.features
        self.learner = str(setup.learners[0])
        self.baseline = str(setup.learners[1]) if len(setup.learners) > 1 else None
        past = () if is_old else rows("SELECT ended, setup FROM periods ORDER BY number")
        setups = [*((ended, stored(SchedulerSetup, one)) for ended, one in past), (None, setup)]
        self.periods = [Period(one.period, ended, one.paused, one.settings) for ended, one in setups]

    def _column(self, name: str, otherwise: str) -> str:
        return otherwise if self._is_old else name

    def conversations(self) -> Iterator[LoggedConversation]:
        """In the order that they started."""
        rows = self._rows(
            "SELECT number, key, side, share, started, last, turns, ended, end_reward, "
            f"first > (SELECT pruned FROM scheduler), {self._column('period, user_key', '0, NULL')} "
            "FROM conversations ORDER BY number"
        )
        for number, key, side, share, started, last, turns, ended, end_reward, whole, period, user in rows:
            yield LoggedConversation(
                number,
                key,
                SIDES[side],
                share,
                started,
                last,
                turns,
                bool(ended),
                end_reward,
                bool(whole),
                period,
                user,
            )

    def decisions(self) -> Iterator[LoggedDecision]:
        """In the order that they were made. One whose wait is over shows its default, even if none was given yet."""
        newer = self._column("tag, candidates, checked, d.shadow IS NOT NULL, replied", "'', NULL, 0, 0, 0")
        rows = self._rows(
            "SELECT d.number, conversation, d.side, share, time, observation, d.arm, chances, capped, status, reward, "
            f"cost, {newer} FROM decisions d CROSS JOIN conversations c "
            "WHERE c.number = conversation ORDER BY d.number"
        )
        width, wait = len(self.features), self.settings.reward_wait
        for number, conversation, side, share, at, observation, arm, chances, capped, status, reward, *rest in rows:
            cost, tag, candidates, check, shadowed, replied = rest
            if status == WAITING and not still_waits(at, self.now, wait):
                status, reward = self.settings.status_after_wait, self.settings.default_reward
            reads, write = divmod(arm, ARM_SHAPE[1])
            yield LoggedDecision(
                id_of(self._token, tag, number),
                conversation,
                SIDES[side],
                share,
                at,
                np.frombuffer(observation, np.float32, width),
                arm,
                reads,
                write,
                tuple(memoryview(chances).cast("f")) if chances else None,
                bool(capped),
                STATUSES[status],
                reward,
                cost,
                candidates,
                check,
                bool(shadowed),
                bool(replied),
            )


@contextmanager
def open_log(path: Location, now: float | None = None) -> Iterator[Log]:
    """The log as it stands at this moment. Waits are judged by `now`."""
    if isinstance(place := located(path), Address):
        from bearsword.scheduling.live.postgres.tables import reading

        with reading(place) as (rows, time_there):
            yield Log(rows, place, time_there if now is None else now)
        return
    with SCHEMA.explained(place):
        db = SCHEMA.connect_to_read(place)
    try:
        db.execute("BEGIN")
        yield Log(db.execute, path, time.time() if now is None else now, is_old=SCHEMA.is_old(db))
    except sqlite3.Error as error:
        raise SCHEMA.unusable(place, error) from None
    finally:
        db.close()
