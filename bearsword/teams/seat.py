"""A member's agent, and its only ways to the rest of the team.

Whatever comes from the others goes on the member's own tape. So each tape replays alone, however the members' work
was interleaved.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

from pydantic_core import from_json, to_json

from bearsword.agents.llm.agent import Agent
from bearsword.memory.store import NoteStore, Receipt
from bearsword.memory.structured.names import writable
from bearsword.support.errors import UserError, suggest
from bearsword.teams.member_tape import JobLostError
from bearsword.teams.queue import Job, Queue
from bearsword.teams.unicode import require_utf_8
from bearsword.tools import ToolError

Work = Callable[[Job], str | None]
"""Does a job, and gives its result, or None where it failed."""


class Links(NamedTuple):
    team_id: str
    queue: Queue
    shared: NoteStore


class Seat:
    """A member's access to its team: its own `agent`, the queue of jobs and the shared store."""

    def __init__(self, name: str, agent: Agent, addresses: Collection[str], links: Links | None) -> None:
        """Without `links` it can only replay."""
        self.name = name
        self.agent = agent
        self.addresses = addresses
        """The team's names and roles."""
        self._links = links
        self._changes = count(1)
        self._writer = ""
        self._job: Job | None = None

    @property
    def shared(self) -> NoteStore:
        """For use inside `agent.once` or `change_shared`, which a replay does not run."""
        return self._live.shared

    def serve(self, work: Work) -> Iterator[Job]:
        """Take jobs until none is left, and yield each that this member ends."""
        self._join()
        while job := self._claim():
            self._job = job
            try:
                ended = self._finish(job, work(job))
            except JobLostError:
                continue
            finally:
                self._job = None
            yield ended

    def has_lost_job(self) -> bool:
        return self._job is not None and self._live.queue.get(self._job.id).holder != self.name

    def post(self, text: str, to: str = "") -> int:
        """Put a job on the queue, and return its id."""
        require_utf_8("The job", [text, to])
        key = f"{self._writer} {next(self._changes)}"

        def post() -> int:
            if to and to not in self.addresses:
                raise ToolError(f"No member has the name or role {to[:40]!r}. {suggest(to[:40], self.addresses)}")
            return self._live.queue.post(key, text, to)

        return int(self.agent.once("post", {"text": text, "to": to}, post))

    def wait(self, numbers: Sequence[int]) -> list[Job]:
        """These jobs, once other members have ended them."""
        ended = self.agent.once("wait", {"jobs": numbers}, lambda: self._live.queue.wait(self.name, numbers))
        return list(map(Job._make, ended))

    def change_shared(self, name: str, arguments: Mapping[str, Any], change: Callable[[], Any]) -> Any:
        """Write to the shared store, all or nothing, and once even if a kill comes before the tape has it."""
        require_utf_8(f"An argument of {name}", dict(arguments))
        number = next(self._changes)

        def make_once() -> Any:
            with self.shared.transaction():
                if (last := self.shared.receipt(self._writer)).number == number:
                    return from_json(last.record or "null")
                made = change()
                self.shared.save_receipt(self._writer, Receipt(number, to_json(made)))
                return made

        return self.agent.once(name, arguments, make_once)

    @property
    def _live(self) -> Links:
        assert self._links, "a replay takes every answer from its tape"
        return self._links

    def _join(self) -> None:
        team_id, self._writer = self.agent.once("join", {}, lambda: [self._live.team_id, uuid4().hex])
        if self._links and self._links.team_id != team_id:
            raise UserError(
                f"The tape of {self.name} belongs to another team.db. Put that file back, or use a new folder."
            )

    def _claim(self) -> Job | None:
        """An empty queue does not go on the tape, so that a later run can take new jobs."""
        self.agent.log("free")
        job = self._links.queue.claim(self.name) if self._links and not self.agent.replaying else None
        return Job._make(self.agent.once("claim", {}, lambda: job)) if job or self.agent.replaying else None

    def _finish(self, job: Job, result: str | None) -> Job:
        if not isinstance(result, str | None):
            raise UserError(f"The work of {self.name} gives text, or None for a failure, but gave {result!r:.80}.")
        result = result and writable(result)  # To refuse it would lose work that has been paid for.
        self.agent.once("finish", {"job": job.id, "result": result}, lambda: self._live.queue.finish(job.id, result))
        return job._replace(state="failed" if result is None else "done", result=result or "")
