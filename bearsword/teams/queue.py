"""The work queue. Each change can be made twice with no harm, since a kill may come before it is on a tape."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from bearsword.support.errors import UserError
from bearsword.teams.state import State
from bearsword.tools import ToolError

MAX_JOBS = 10_000
MAX_HOLDERS = 3
"""A job that this many members have died over is given up, so that it cannot bring down the whole team."""

_JOBS = "SELECT id, text, addressee, holder, state, result FROM jobs"
# Every claim, and the oldest open job for each addressee.
_NEXT_JOBS = f"""{_JOBS} WHERE id IN (
    SELECT id FROM jobs WHERE state = 'claimed' UNION SELECT min(id) FROM jobs WHERE state = 'open' GROUP BY addressee
) ORDER BY id"""


class Job(NamedTuple):
    """A piece of work in a team's queue."""

    id: int
    text: str
    to: str
    """The name or the role of those who may take it. Empty for anyone."""
    holder: str
    """The member who claimed it last."""
    state: Literal["open", "claimed", "done", "failed"]
    result: str

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")


class Queue:
    def __init__(self, state: State, addresses: Mapping[str, Collection[str]]) -> None:
        """`addresses` holds, for each member, the values of `to` that reach it."""
        self._state = state
        self._addresses = addresses

    def jobs(self) -> list[Job]:
        return list(map(Job._make, self._state.rows(f"{_JOBS} ORDER BY id")))

    def post(self, key: str, text: str, to: str) -> int:
        """The job's id. A key that is known adds nothing."""
        rows = self._state.rows
        with self._state.transaction():
            if known := rows("SELECT id FROM jobs WHERE key = ?", key):
                return int(known[0][0])
            if (number := rows("SELECT coalesce(max(id), 0) + 1 FROM jobs")[0][0]) > MAX_JOBS:
                raise ToolError(f"The queue is full at {MAX_JOBS:,} jobs.")
            rows("INSERT INTO jobs (id, text, addressee, key) VALUES (?, ?, ?, ?)", number, text, to, key)
            return int(number)

    def claim(self, member: str) -> Job | None:
        """The member's next job. This waits while others are busy, as they may post more, or die."""
        for _ in self._state.polls():
            with self._state.transaction():
                jobs = list(map(Job._make, self._state.rows(_NEXT_JOBS)))
                at_work = set(filter(self._state.is_at_work, {job.holder for job in jobs if job.holder}))
                if job := self._take(member, jobs, at_work):
                    return job
                if not at_work and not any(self._another_can_take(job, member) for job in jobs):
                    break
        return None

    def get(self, number: int) -> Job:
        if not (found := self._state.rows(f"{_JOBS} WHERE id = ?", number)):
            raise UserError(f"There is no job {number!r}.")
        return Job._make(found[0])

    def finish(self, number: int, result: str | None) -> None:
        """End a job, as failed where it has no result."""
        ending = ("failed", "") if result is None else ("done", result)
        with self._state.transaction():
            self._state.rows("UPDATE jobs SET state = ?, result = ? WHERE id = ?", *ending, number)

    def wait(self, member: str, numbers: Sequence[int]) -> list[Job]:
        """These jobs, once all have ended."""
        for job in map(self.get, numbers):
            if not job.has_ended and (job.holder == member or not self._takers(job) - {member}):
                raise UserError(f"{member} cannot wait for job {job.id}: no other member would ever end it.")
        for _ in self._state.polls():
            if all(self.get(number).has_ended for number in numbers):
                break
        return list(map(self.get, numbers))

    def _takers(self, job: Job) -> set[str]:
        return {name for name, addresses in self._addresses.items() if job.to in addresses}

    def _another_can_take(self, job: Job, member: str) -> bool:
        return any(map(self._state.is_at_work, self._takers(job) - {member}))

    def _take(self, member: str, jobs: list[Job], at_work: Collection[str]) -> Job | None:
        """Its own claim first. Then the oldest job that is open, or whose holder has died."""
        if own := next((job for job in jobs if job.holder == member), None):
            return own
        take = "UPDATE jobs SET state = 'claimed', holder = ?, holders = holders + 1 WHERE id = ?"
        for job in jobs:
            if member in self._takers(job) and job.holder not in at_work:
                if self._state.rows("SELECT holders FROM jobs WHERE id = ?", job.id)[0][0] < MAX_HOLDERS:
                    self._state.rows(take, member, job.id)
                    return job._replace(holder=member, state="claimed")
                self._state.rows("UPDATE jobs SET state = 'failed' WHERE id = ?", job.id)
        return None
