"""A model's run on conversations. The host searches and appends; the model replies and writes summaries.

The clock, the memory state and the prices are the simulation's own, so the two differ only in what the model does.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import compress
from random import Random
from typing import Any

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import ModelError, tagged
from bearsword.bandits.arms import DEPTHS, FORCED, Write
from bearsword.bandits.candidates import MAX_CANDIDATES, Candidate, Offer, Use
from bearsword.bandits.informed import MAX_RECALLED, Vocabulary
from bearsword.memory.ranking import terms
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.scheduling.play import RESET, Result
from bearsword.scheduling.use import uses
from bearsword.support.kernels import Array, entry
from bearsword.tasks.conversation import scoring
from bearsword.tasks.conversation.corpus import line_of, note_of, tokens_of
from bearsword.tasks.conversation.data import IMPLICIT_PREFERENCE, Conversation, Fact, Message
from bearsword.tasks.conversation.items import NoteSource, TalkItem, items_of, logged_reply
from bearsword.tasks.conversation.library import ConversationLibrary
from bearsword.tasks.conversation.mock import AnswerKey, Expected
from bearsword.tasks.conversation.settings import ConversationSettings
from bearsword.tasks.conversation.simulation import Answer, SimulatedConversations, finish_turn, take_write, today
from bearsword.tasks.conversation.timeline import oldest_in_context
from bearsword.tasks.conversation.tools import TurnTools, section
from bearsword.tasks.protocol import ModelPlay
from bearsword.tools import Tool

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")

_take_write, _finish_turn, _oldest_in_context = entry(take_write), entry(finish_turn), entry(oldest_in_context)
_today = entry(today)


class _OpenUser:
    """One user's history, and the notes that the model's run has saved of it."""

    def __init__(
        self, history: Sequence[Conversation], notes: NoteSource | None, first_item: int, agent: Agent
    ) -> None:
        self.first_item, self.items = (
            first_item,
            [item for talk in items_of(history, notes) for part in talk for item in part],
        )
        self.messages = [message for talk in history for message in talk.messages]
        self.facts = [fact for talk in history for fact in talk.facts]
        # A store of its own, in which no help note can be found.
        self.store, self.saved, self.written = NoteStore(), dict[int, TalkItem](), dict[int, int]()
        self.days: dict[int, float] = {}
        # A model gets the notes that the simulation would find, whose index knows only English endings.
        self.searcher = Searcher(self.store, agent.embed, agent.settings.embedder_name, inflections=False)


class ModelConversations(ModelPlay):
    width, info_size = SimulatedConversations.width, SimulatedConversations.info_size
    searches = True

    def __init__(self, scenario: ConversationSettings, agent: Agent, library: ConversationLibrary) -> None:
        self.agent, self._scenario, self._library, self.reward_delay = agent, scenario, library, scenario.reward_delay
        self._simulated = SimulatedConversations(scenario.simulation(library, "words"), library)
        self.withholds_rewards = self._simulated.withholds_rewards
        self.has_replies = self._simulated.has_replies
        self._key, self._turn, self._said = AnswerKey(scenario), 0, ""
        self._users: dict[int, _OpenUser] = {}
        """By the number of their store."""
        self._candidates: list[int] = []
        # The tape and the learner share one measure, unless a tool or a shortened prompt makes their texts differ.
        self._uses = lru_cache(1)(uses)
        agent.teach_mock(self._key.skill())

    @property
    def reply(self) -> str:
        """To the turn just taken."""
        return self._said if self._scenario.agent_replies else self._simulated.reply

    def start(self, seed: int) -> None:
        self._simulated.start(seed)

    @property
    def clues(self) -> Array:
        return self._simulated.clues

    @property
    def text(self) -> str:
        return self._simulated.text

    def vocabulary(self) -> Vocabulary:
        return self._simulated.vocabulary()

    def info(self, info: tuple[float, ...]) -> dict[str, Any]:
        return self._simulated.info(info)

    def candidates(self) -> list[Candidate]:
        user, now = self._user, _today(self._simulated.state)
        scored = user.searcher.scored(self.text, MAX_CANDIDATES, self._scenario.search)
        self._candidates = [hit.note.id for hit, _ in scored]
        return [
            Candidate(rank, score, tokens_of(*note_of(source)), max(now - user.days[hit.note.id], 0.0), source.text)
            for rank, (hit, score) in enumerate(scored)
            for source in [user.saved[hit.note.id].source]
        ]

    def _read(self, reads: int) -> list[TalkItem]:
        clues = self.clues[0]
        if clues["offer"] == Offer.ALL:
            return self._recall(list(self._user.saved))
        if clues["offer"] == Offer.CANDIDATES:
            return self._recall(list(compress(self._candidates, clues["candidates"]["shown"])))
        return self._search(self.text, DEPTHS[reads])

    def advance(self, arm: int, observation: Array) -> Result:
        state = self._simulated.state
        clock = state.timeline.clock[0]
        if arm == RESET:
            result = self._simulated.advance(RESET, observation)
            self._begin(int(clock["talk"]))
            return result
        user, (reads, write) = self._user, FORCED[0 if self.agent.settings.force == "none" else arm].tolist()
        turn = user.items[int(state.timeline.turns[clock["turn"]]) - user.first_item]
        self._recalled: list[int] = []
        found = self._read(reads) if reads else []
        self._tools = tools = TurnTools(partial(self._search, count=DEPTHS[-1]))
        replies = turn.needs or self._scenario.agent_replies or self._scenario.tools
        answer, told = self._answer(turn, found) if replies else (Answer(), {})
        if reads and self.has_replies and self.clues["offer"][0] == Offer.CANDIDATES:
            self._measure_use(found)
        self.clues["recalled_count"] = len(recalled := self._recalled[:MAX_RECALLED])
        self.clues["recalled"][0, : len(recalled)] = recalled
        made = self._write(write := write or int(Write.APPEND * tools.saves))
        tokens = sum(tokens_of(*note_of(saved.source)) for saved in (*found, *tools.found))
        searches = min(reads, 1) + tools.searches
        result = _finish_turn(state, searches, write, made, len(user.saved), tokens, answer, observation)
        self._turn += 1
        told = {"episode": int(clock["episodes"]) - 1, "arm": arm, "question": bool(turn.needs), **told}
        self.agent.log("turn", turn=self._turn, **told, reward=round(result[0], 9))
        return result

    def _measure_use(self, shown: list[TalkItem]) -> None:
        reply = self._said if self._scenario.agent_replies else self._logged_reply()
        candidates = self.clues["candidates"][0]
        candidates["use"] = Use.UNKNOWN
        candidates["use"][candidates["shown"]] = self._uses(reply, _texts(shown), _texts(self._in_context()))

    def _logged_reply(self) -> str:
        return logged_reply(self._talk, int(self._simulated.state.timeline.clock["arrived"][0]) - 1)

    def _search(self, query: str, count: int) -> list[TalkItem]:
        return self._recall([hit.note.id for hit in self._user.searcher.ranked(query, count, self._scenario.search)])

    def _recall(self, ids: list[int]) -> list[TalkItem]:
        self._recalled += [self._turn - self._user.written[id] for id in ids]
        return [self._user.saved[id] for id in ids]

    def _begin(self, number: int) -> None:
        corpus, library = self._simulated.state.corpus, self._library
        self._talk, self._spans = library.conversations[number], corpus.talks[number]
        user = int(self._spans["user"])
        store, spans = user % library.stores, corpus.users[user]
        if number == spans["talks"]["start"]:
            if store in self._users:
                self._users[store].store.close()
            self._users[store] = _OpenUser(
                library.histories[user], library.notes, int(spans["items"]["start"]), self.agent
            )
        self._user = self._users[store]

    def _answer(self, turn: TalkItem, found: list[TalkItem]) -> tuple[Answer, dict[str, Any]]:
        """With what the tape is to say of it."""
        recent, found, expected = self._in_context(), list(found), self._expected(turn)
        if isinstance(turn.source, Message):
            recent.pop()  # It is the question.
        choices, needed = expected.choices, expected.units
        options = [f"{letter}. {line_of(choice)}" for letter, choice in zip(scoring.LETTERS, choices, strict=False)]
        demand = "reply" if isinstance(turn.source, Message) else "choose" if choices else "answer"
        question = tagged("question", "\n".join([line_of(turn.source.text), *options]))
        # A unit is in the context for as long as its earliest message is.
        sources = [TalkItem(self._user.messages[message], ((unit, message),)) for unit, message in turn.needs]
        self._key.expect(expected, sources, self._user.saved.values())
        ending = f"{question}\n{self.agent.prompts(f'conversation_{demand}')}"
        tools = self._tools.offered if self._scenario.tools else ()
        while (reply := self._ask(found, recent, ending, tools)) is None:
            _shorten(found, recent)
        for note in self._tools.found:
            found += [note] * all(note is not shown for shown in found)
        self._said, held = reply, [needed.intersection(unit for unit, _ in note.holds) for note in found]
        answer, told = Answer(), dict[str, Any]()
        if needed:
            in_context = {message.holds[0][1] for message in recent}
            shown = {unit for unit, message in turn.needs if message in in_context}.union(*held)
            if choices:
                success = float(scoring.chosen(reply, choices) == choices.index(expected.answer))
            else:
                success = scoring.by_words(reply, expected.answer)
            answer = Answer(success, len(shown) / len(needed), sum(not units for units in held))
            told = {"success": answer.success, "evidence": answer.evidence, "extra_notes": answer.extra_notes}
        if not self._scenario.agent_replies:
            return answer, told
        said, texts = _texts([*recent, turn]), _texts(found)
        # A trait is of one note's repeats, so for it a pair that another note has too does not count.
        alone = [uses(reply, [text], [*said, *texts[:at], *texts[at + 1 :]])[0] for at, text in enumerate(texts)]
        judged, used = _judged(held, alone), _judged(held, self._uses(reply, texts, said))
        answer = answer._replace(
            repeated_evidence=judged.count([True, True]), repeated_other=judged.count([False, True])
        )
        return answer, told | {"implicit": expected.implicit, "repeats": judged, "used": used}

    def _expected(self, turn: TalkItem) -> Expected:
        source, user = turn.source, self._user
        assert not isinstance(source, Fact)
        choices, answer = list(getattr(source, "choices", ())), source.answer
        Random(f"{self.agent.seed} {self._turn}").shuffle(choices)
        if turn.needs and not answer:
            texts = [user.facts[at].text for at in source.facts] or [user.messages[at].text for at in source.evidence]
            answer = scoring.expected_words("\n".join(texts), source.text, self._logged_reply())
        return Expected(
            frozenset(unit for unit, _ in turn.needs), answer, choices, source.category == IMPLICIT_PREFERENCE
        )

    def _write(self, write: int) -> int:
        """Return the write that was made."""
        state, scenario = self._simulated.state, self._scenario
        if write == Write.SUMMARY and scenario.summariser == "model" and not scenario.returning:
            writer = state.assistant["writer"]
            covered, writer["covered"] = writer["covered"][0], state.timeline.clock["arrived"]
            self._summarise([message for message in self._in_context() if message.holds[0][1] >= covered])
            return write
        store = state.notes.stores[state.assistant["store"][0]]
        before, made = int(store["notes"]), _take_write(state, write)
        for item in state.notes.items[store["first"] :][before : store["notes"]].tolist():
            self._save(self._user.items[item - self._user.first_item], float(state.corpus.items["day"][item]))
        return made

    def _summarise(self, messages: list[TalkItem]) -> None:
        """Each line is a note, and counts as evidence of the message that has the most of its words."""
        if not messages:
            return
        reply = self._ask([], messages, self.agent.prompts("conversation_summary"))
        if reply is None:
            if len(messages) == 1:
                raise ModelError("One message is too long for the model.")
            self._summarise(messages[: len(messages) // 2])
            self._summarise(messages[len(messages) // 2 :])
            return
        words = [set(terms(" ".join(note_of(message.source)))) for message in messages]
        for line in dict.fromkeys(_BULLET.sub("", line).strip() for line in scoring.spoken(reply).splitlines()):
            if own := set(terms(line)):
                nearest = max(range(len(messages)), key=lambda at: len(own & words[at]) / len(own | words[at]))
                holds = messages[nearest].holds
                fact = Fact(line, (holds[0][1],), self._user.messages[holds[0][1]].time)
                self._save(TalkItem(fact, holds if own & words[nearest] else ()), _today(self._simulated.state))

    def _save(self, item: TalkItem, day: float) -> None:
        note = self._user.store.new(*note_of(item.source))
        self._user.saved[note.id], self._user.written[note.id] = item, self._turn
        self._user.days[note.id] = day

    def _in_context(self) -> list[TalkItem]:
        timeline, first = self._simulated.state.timeline, int(self._spans["messages"]["start"]) - self._user.first_item
        oldest = _oldest_in_context(timeline, self._scenario.context)
        return self._user.items[first + oldest : first + int(timeline.clock["arrived"][0])]

    def _ask(
        self, notes: list[TalkItem], messages: list[TalkItem], ending: str, tools: Sequence[Tool] = ()
    ) -> str | None:
        parts = filter(None, [section("messages", messages), section("notes", notes), ending])
        return self.agent.reply(self.agent.prompts("conversation_task"), "\n".join(parts), tools)


def _texts(items: Sequence[TalkItem]) -> tuple[str, ...]:
    return tuple(item.source.text for item in items)


def _judged(held: Sequence[frozenset[int]], measured: Sequence[Use]) -> list[list[bool]]:
    """For each note that could be judged, whether it held evidence, and whether it was used."""
    return [[bool(units), use == Use.USED] for units, use in zip(held, measured, strict=True) if use != Use.UNKNOWN]


def _shorten(found: list[TalkItem], recent: list[TalkItem]) -> None:
    """Drop the older half of the messages or, when they are gone, the worse half of the notes."""
    if not recent and not found:
        raise ModelError("The question alone is too long for the model.")
    if recent:
        del recent[: (len(recent) + 1) // 2]
    else:
        del found[len(found) // 2 :]
