"""Reading a Scheduler's file, which changes nothing in it and holds up no Scheduler that is using it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE
from bearsword.scheduling.live.database import SCHEMA
from bearsword.scheduling.live.records import SIDES, STATUSES, WAITING, id_prefix, still_waits
from bearsword.scheduling.live.settings import SchedulerSetup, stored
from bearsword.support.databases import local_path
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array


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


class Log:
    def __init__(self, db: sqlite3.Connection, token: str, setup: SchedulerSetup, now: float) -> None:
        self._db, self._prefix, self.now = db, id_prefix(token), now
        self.settings, self.features = setup.settings, setup.features
        self.learner = str(setup.learners[0])
        self.baseline = str(setup.learners[1]) if len(setup.learners) > 1 else None

    def conversations(self) -> Iterator[LoggedConversation]:
        """In the order that they started."""
        rows = self._db.execute(
            "SELECT number, key, side, share, started, last, turns, ended, end_reward, "
            "first > (SELECT pruned FROM scheduler) FROM conversations ORDER BY number"
        )
        for number, key, side, share, started, last, turns, ended, end_reward, whole in rows:
            yield LoggedConversation(
                number, key, SIDES[side], share, started, last, turns, bool(ended), end_reward, bool(whole)
            )

    def decisions(self) -> Iterator[LoggedDecision]:
        """In the order that they were made. One whose wait is over shows its default, even if none was given yet."""
        rows = self._db.execute(
            "SELECT d.number, conversation, d.side, share, time, observation, d.arm, chances, capped, status, reward, "
            "cost FROM decisions d CROSS JOIN conversations c ON c.number = conversation ORDER BY d.number"
        )
        width, wait = len(self.features), self.settings.reward_wait
        for number, conversation, side, share, at, observation, arm, chances, capped, status, reward, cost in rows:
            if status == WAITING and not still_waits(at, self.now, wait):
                status, reward = self.settings.status_after_wait, self.settings.default_reward
            reads, write = divmod(arm, ARM_SHAPE[1])
            yield LoggedDecision(
                f"{self._prefix}{number}",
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
            )


@contextmanager
def open_log(path: str | os.PathLike[str], now: float | None = None) -> Iterator[Log]:
    """The log as it stands at this moment. Waits are judged by `now`."""
    file = local_path(path)
    with SCHEMA.explained(file):
        db = SCHEMA.connect_to_read(file)
    try:
        db.execute("BEGIN")
        token, setup = db.execute("SELECT token, setup FROM scheduler").fetchone()
        if setup is None:
            raise UserError(f"No Scheduler has used {path} yet.")
        yield Log(db, token, stored(SchedulerSetup, setup), time.time() if now is None else now)
    except sqlite3.Error as error:
        raise SCHEMA.unusable(file, error) from None
    finally:
        db.close()
