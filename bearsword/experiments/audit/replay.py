"""A batch of users, played by the loop and the search of a sweep. What each reply drew on stands in for its labels."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.rivals import KeywordsSettings
from bearsword.bandits.saved import SavedLearner, snapshot
from bearsword.bandits.spec import LearnerSpec
from bearsword.bandits.wrapping import Wrapped
from bearsword.experiments.audit.overlap import DrawnOn, Strangers, drawn_on
from bearsword.experiments.audit.users import History
from bearsword.scheduling.loop import run
from bearsword.support.kernels import Array
from bearsword.tasks.conversation.library import ConversationLibrary, library_of_users
from bearsword.tasks.conversation.scenario import ConversationScenario
from bearsword.tasks.conversation.simulation import INFO, USERS_INFO, SimulatedConversations
from bearsword.tasks.conversation.suite import with_users

TOTALS = ("turns", "use", "use_kept", "tokens", "searches", "write_calls")
SIGNS = ("turns", "use", "placebo", "turns_with_use")

_COLUMN = {name: place for place, name in enumerate(INFO + USERS_INFO)}


def scenario_for(context: int) -> ConversationScenario:
    """No turn has a reward. A ScheduledMemory puts notes where no prompt cache holds them."""
    return ConversationScenario(**with_users(context=context, replies="data", reward_rate=0, cache_discount=0))


class Example(NamedTuple):
    use: float
    message: str
    note: str
    reply: str


class Replay:
    def __init__(
        self, scenario: ConversationScenario, numbers: list[int], users: list[History], strangers: Strangers
    ) -> None:
        self._scenario, self._library = scenario, library_of_users(users)
        found = [list(drawn_on(self._library, *user, strangers)) for user in enumerate(numbers)]
        self._turns = [turn for own in found for turn in own]
        self._user = np.repeat(np.arange(len(users)), list(map(len, found)))
        self._use = np.array([sum(turn.use.tolist()) for turn in self._turns], float)
        labelled = _labelled(self._library, self._turns)
        self._play = SimulatedConversations(scenario.simulation(labelled, "words", keeps_searches=True), labelled)

    @property
    def signs(self) -> Array:
        """A row of `SIGNS` for each user."""
        return self._by_user(1, self._use, [turn.placebo for turn in self._turns], self._use > 0)

    def totals(self, spec: LearnerSpec) -> Array:
        """A row of `TOTALS` for each user."""
        if spec.kind != "keywords":
            return self._played(spec)[0]
        # It would run in Python, as it reads text. It is `top-k` on the turns that match, so this is exact.
        matches, settings = KeywordsSettings(**spec.settings).matches, spec.settings.copy()
        del settings["words"]
        reads = np.array([matches(self._library.text_of(turn.item)) for turn in self._turns])
        return self._played(LearnerSpec.of("top-k", **settings), reads)[0]

    def learning(self, spec: LearnerSpec) -> tuple[Array, SavedLearner]:
        """The same, with what the learner then knows."""
        totals, learner = self._played(spec)
        turns = len(self._turns) + (spec.saved.training_turns if spec.saved else 0)
        return totals, snapshot(learner, turns, ["audit"])

    def examples(self, count: int) -> list[Example]:
        """The turns that drew most on one note."""
        used = [(float(turn.use[0]), place) for place, turn in enumerate(self._turns) if count and len(turn.use)]
        return [self._example(*pair) for pair in sorted(used, reverse=True)[:count]]

    def _example(self, use: float, place: int) -> Example:
        turn, text_of = self._turns[place], self._library.text_of
        note = self._library.corpus.users[self._user[place]]["items"]["start"] + turn.notes[0]
        return Example(use, text_of(turn.item), text_of(note), text_of(turn.item + 1))

    def _played(self, spec: LearnerSpec, reads: Array | bool = True) -> tuple[Array, Wrapped]:
        scenario = self._scenario
        learner = spec.wrapped(scenario.shape, 0, scenario.features, scenario.host)
        turns = np.concatenate([stretch.turns for stretch in run(self._play, learner, 0, len(self._turns))])
        turns = turns[np.argsort(turns["info"][:, _COLUMN["user"]], kind="stable")]  # The run interleaves its users.
        kept, tokens, calls = (turns["info"][:, _COLUMN[name]] for name in ("evidence", "memory_tokens", "write_calls"))
        of_reads = (column * reads for column in (kept * self._use, tokens, turns["reads"]))
        return self._by_user(1, self._use, *of_reads, calls), learner

    def _by_user(self, *columns: Any) -> Array:
        return np.column_stack([np.bincount(self._user, np.zeros(len(self._user)) + each) for each in columns])


def _labelled(library: ConversationLibrary, turns: list[DrawnOn]) -> ConversationLibrary:
    corpus, sizes = library.corpus, np.array([len(turn.notes) for turn in turns])
    needed, items = np.zeros(sizes.sum(), corpus.evidence.dtype), [turn.item for turn in turns]
    needed["unit"] = needed["message"] = np.concatenate([turn.notes for turn in turns])
    needed["weight"] = np.concatenate([turn.use for turn in turns])
    ends, spans = len(corpus.evidence) + sizes.cumsum(), corpus.items["needs"]
    spans["start"][items], spans["end"][items] = ends - sizes, ends
    labelled = replace(library, corpus=corpus._replace(evidence=np.concatenate([corpus.evidence, needed])))
    vars(labelled)["pairs"] = library.pairs
    return labelled
