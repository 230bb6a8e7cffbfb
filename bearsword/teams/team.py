"""A team: members that work side by side on one queue, with one shared store and one set of limits."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import UNLIMITED, Budget, Limits
from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.tape_format import TAPE, TAPES, read_events, tapes_of
from bearsword.agents.llm.tapes.tape import Tape, TapeEndError, reply_in
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError, suggest
from bearsword.support.files import require_ours
from bearsword.teams.ledger import Ledger
from bearsword.teams.member import Member
from bearsword.teams.member_tape import MemberTape
from bearsword.teams.queue import MAX_JOBS, Job, Queue
from bearsword.teams.seat import Links, Seat, Work
from bearsword.teams.state import STATE, STATE_FILE, State
from bearsword.teams.unicode import require_utf_8
from bearsword.tools import Toolbox, ToolError

SHARED = "shared.db"
MAX_MEMBERS = 64

_NO_LIMITS = Limits.model_validate(dict.fromkeys(Limits.model_fields, UNLIMITED))


class Team:
    """Members that share a queue of jobs, a note store and one set of limits."""

    def __init__(
        self,
        folder: str | Path,
        members: Sequence[Member],
        *,
        limits: Limits | None = None,
        shared: str | Path | None = None,
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        """Checks everything, and writes nothing.

        Args:
            folder: Where the queue, the tapes and the shared store are kept.
            limits: What all members together may spend, over every attempt. With a paid model, `Limits()` by default.
            shared: A note store to share in place of the folder's own.
            facts: More for each tape's header. A rerun must give the same.
        """
        self.folder = Path(folder)
        self.shared = Path(shared or self.folder / SHARED)
        self.members = {member.name: member for member in members}
        self.limits = limits or (_NO_LIMITS if all(member.settings.is_free for member in members) else Limits())
        self._more_header = facts or {}
        self._addresses = list(dict.fromkeys(filter(None, [*self.members, *(member.role for member in members)])))
        if not 1 <= len(members) <= MAX_MEMBERS:
            raise UserError(f"A team has 1 to {MAX_MEMBERS} members, but got {len(members):,}.")
        if twice := _repeated(member.name for member in members):
            raise UserError(f"Two members are called {twice}. Rename one.")
        require_utf_8("`facts`", dict(self._more_header))
        stores = [self.shared, *(Path(member.notes) for member in members if member.notes)]
        if twice := _repeated(str(path.resolve()) for path in stores):
            raise UserError(f"{twice} is named twice. A member's own notes need a file that nobody else uses.")
        require_ours(self.folder / STATE, STATE_FILE, inputs=stores)
        for member in members:
            require_ours(self._tape(member), TAPE, inputs=stores)
            member.prepare(Seat(member.name, _agent(member), self._addresses, None))

    def post(self, text: str, to: str = "") -> int:
        """Add a job for a member, a role or anyone, and return its id. The same job again adds nothing."""
        if to and to not in self._addresses:
            raise UserError(f"No member has the name or role {to!r}. {suggest(to, self._addresses)}")
        if not isinstance(text, str) or not text.strip():
            raise UserError(f"A job is some text, but got {text!r}.")
        require_utf_8("The job", text)
        with closing(State(self.folder)) as state:
            try:
                return self._queue(state).post(f"to {to}: {text}", text, to)
            except ToolError:
                raise UserError(f"A team holds {MAX_JOBS:,} jobs at most. Use a new folder for more.") from None

    def jobs(self) -> list[Job]:
        """Every job as it stands, oldest first."""
        with closing(State(self.folder)) as state:
            return self._queue(state).jobs()

    def run(self, only: Collection[str] = ()) -> list[Job]:
        """Work until no job is left to take, and return every job. Each member first replays its tape.

        `only` names the members to run in this process, where others run in theirs.
        """
        members = [self._member(name) for name in dict.fromkeys([only] if isinstance(only, str) else only)]
        members = members or list(self.members.values())
        try:
            with closing(State(self.folder)) as state, ExitStack() as stack:
                for member in members:  # All before any starts, so that none takes another's claim for a dead one's.
                    state.join(member.name)
                _side_by_side([self._seated(member, state, stack) for member in members], state.stop)
                return self._queue(state).jobs()
        except (ModelError, OSError, sqlite3.Error) as error:
            raise UserError(f"{error}\nWhen that is fixed, run it again: it goes on from {self.folder}.") from None

    def replay(self) -> list[Job]:
        """The jobs that the tapes ended, worked out again from them alone. This calls nothing and changes nothing."""
        ended: list[Job] = []
        if not (taped := [member for member in self.members.values() if self._tape(member).exists()]):
            raise UserError(f"{self.folder} holds no tape of these members.")
        for member in taped:
            tape = MemberTape(self._tape(member), self._header(member), replay_only=True)
            with suppress(TapeEndError), _agent(member, tape=tape) as agent:
                seat = Seat(member.name, agent, self._addresses, None)
                ended.extend(seat.serve(member.prepare(seat)))
        return sorted(ended)

    def counts(self) -> Counts:
        """The calls, tokens, cost and failed steps on all the folder's tapes."""
        counts = Counts()
        for event in (event for path in tapes_of(self.folder) for event in read_events(path)):
            if reply := reply_in(event):
                counts.add_call(reply)
            counts.failed_steps += event["type"] == "step" and event["tool"] is None
        return counts

    def _member(self, name: str) -> Member:
        if name not in self.members:
            raise UserError(f"The team has no member {name!r}. {suggest(name, self.members)}")
        return self.members[name]

    def _queue(self, state: State) -> Queue:
        return Queue(state, {name: ("", name, member.role) for name, member in self.members.items()})

    def _tape(self, member: Member) -> Path:
        return self.folder / TAPES / f"{member.name}.jsonl"

    def _header(self, member: Member) -> dict[str, Any]:
        own = {"agent": member.settings.essentials(), "seed": member.seed, "context": member.context}
        return {"task": "team", **self._more_header, "member": member.name, **own}

    def _seated(self, member: Member, state: State, stack: ExitStack) -> tuple[Seat, Work]:
        def opened(path: str | Path) -> NoteStore:
            return stack.enter_context(closing(NoteStore(path)))

        links = Links(state.team_id, self._queue(state), opened(self.shared))
        store = opened(member.notes) if member.notes else None
        tape = MemberTape(self._tape(member), self._header(member))
        agent = stack.enter_context(_agent(member, store, tape, Ledger(self.limits, state, member.name)))
        seat = Seat(member.name, agent, self._addresses, links)
        tape.has_lost_job = seat.has_lost_job
        return seat, member.prepare(seat)


def _agent(
    member: Member, store: NoteStore | None = None, tape: Tape | None = None, budget: Budget | None = None
) -> Agent:
    agent = Agent(
        member.settings, member.task, context=member.context, seed=member.seed, store=store, tape=tape, limits=budget
    )
    for tool in Toolbox(member.tools).values():
        agent.toolbox.add(replace(tool, function=agent.recorded(tool.function)))
    return agent


def _side_by_side(seated: Sequence[tuple[Seat, Work]], stop: Callable[[str], None]) -> None:
    """The first error stops the others. They finish their calls in flight, so that no paid answer is lost."""
    with ThreadPoolExecutor(len(seated)) as pool:
        try:
            for served in as_completed([pool.submit(list, seat.serve(work)) for seat, work in seated]):
                served.result()
        finally:
            stop("Another member has stopped.")


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)
