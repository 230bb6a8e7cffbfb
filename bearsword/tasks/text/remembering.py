"""Who takes a turn's forced steps: bearsword, under `force: inject`, or else the model with its own tools."""

from collections import deque
from typing import Protocol

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import tagged
from bearsword.bandits.arms import DEPTHS, FORCED, Write
from bearsword.memory.episode import Episode
from bearsword.memory.notes import Change
from bearsword.tasks.text.notebook import Notebook

_STEPS = [(reads, write == Write.APPEND, write == Write.SUMMARY) for reads, write in FORCED.tolist()]

Taken = tuple[str, list[int], int, int, int]
"""The reply; how many turns ago each note that was read was written; the reads; the writes; the new notes."""


class Steps(Protocol):
    @property
    def notes(self) -> int: ...

    def begin(self, *, keep_notes: bool) -> None:
        """Start an episode."""

    def take(self, arm: int, turn: int, observation: str, last_action: str | None, ending: str) -> Taken:
        """Take the arm's steps, and then ask for the action with a prompt that has this `ending`."""


class InjectedSteps:
    """A note is a copy of what was seen. No call is made for it, so a policy and a model get the same notes."""

    def __init__(self, agent: Agent, context: int) -> None:
        self._agent, self._notebook = agent, Notebook()
        self._unsummarised = deque[str](maxlen=context + 1)
        self._context, self._began = context, 0

    @property
    def notes(self) -> int:
        return len(self._notebook.texts)

    def begin(self, *, keep_notes: bool) -> None:
        self._unsummarised.clear()
        if not keep_notes:
            self._notebook.clear()

    def take(self, arm: int, turn: int, observation: str, last_action: str | None, ending: str) -> Taken:
        (reads, appends, summarises), notebook, counts = _STEPS[arm], self._notebook, self._agent.counts
        if last_action is None:
            self._began = turn
        self._unsummarised.append(observation if last_action is None else f"> {last_action}\n{observation}")
        shown, ages, is_new = "", [], False
        if reads:
            # A note that the context still shows would tell the player nothing.
            found = notebook.search(observation, DEPTHS[reads], max(turn - self._context, self._began))
            ages = [turn - notebook.written[number] for number in found]
            found.sort(key=notebook.written.__getitem__)
            shown = "\n".join([tagged("note", notebook.texts[number]) for number in found])
            counts.forced_reads += reads
            counts.completed_reads += reads
        if appends or summarises:
            parts = list(self._unsummarised) if summarises else [self._unsummarised[-1]]
            is_new = notebook.write(parts, turn, turn + 1 - len(parts))
            if summarises:
                self._unsummarised.clear()
            counts.forced_writes += 1
            counts.completed_writes += 1
        return self._agent.answer(shown, ending), ages, reads, int(appends or summarises), is_new


class AskedSteps:
    """The model words its own notes, and picks those that it reads."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._episode, self._turn = agent, Episode(agent.store), 0
        self._written: dict[int, int] = {}
        agent.store.listeners.append(self._see)

    @property
    def notes(self) -> int:
        return len(self._written)

    def begin(self, *, keep_notes: bool) -> None:
        agent = self._agent
        agent.boards.update(dict.fromkeys(agent.boards, ""))
        if not keep_notes:
            self._episode.take_back()
            self._episode, self._written = Episode(agent.store), {}

    def take(self, arm: int, turn: int, observation: str, last_action: str | None, ending: str) -> Taken:
        agent, counts, self._turn = self._agent, self._agent.counts, turn
        reads, writes, written = counts.reads, counts.writes, dict(self._written)
        agent.turn_name = f"turn {turn}"
        agent.memory.last_read.clear()
        with agent.for_one_turn():
            agent.force(arm)
            reply = agent.answer("", ending)
        ages = [turn - written.get(note, turn) for note in agent.memory.last_read]
        return reply, ages, counts.reads - reads, counts.writes - writes, self.notes - len(written)

    def _see(self, change: Change) -> None:
        self._episode.add(change)
        if change.after:
            self._written[change.after.id] = self._turn
        else:
            self._written.pop(change.note.id, None)
