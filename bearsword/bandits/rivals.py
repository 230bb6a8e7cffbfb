"""The schedules that people deploy on conversations: `top-k`, `threshold`, `first-turn` and `keywords`.

Each is a rule for when to search, one for which candidates to show, and one for when to write.
"""

import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from bearsword.bandits.arms import DEPTHS, MAX_READS, Write, require_memory_arms
from bearsword.bandits.candidates import MAX_CANDIDATES, Offer
from bearsword.bandits.features import Features, feature
from bearsword.bandits.informed import Host
from bearsword.bandits.kind import Kind, LearnerSettings, OutcomeView, TurnView, learner_record
from bearsword.support.kernels import Array, Record, inline, record, whole

RELATIVE = 0.5
WORDS = "remember, remind, recall, earlier, before, last time, previous, previously, again, we, our, my"

_NEVER = 1e300  # A saved learner holds only finite numbers.
_WRITE_KINDS = len(Write)
_IN_A_WORD = r"[^\W\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]"  # These scripts put no spaces between words.

RIVAL = learner_record(
    record(arm=np.uint8, read_probabilities=(np.float32, (MAX_READS + 1,))),
    reads=np.int64,
    depth=np.int64,
    reading_turns=np.float64,  # How many of a conversation's first turns read.
    batch_tokens=np.float64,
    has_threshold=np.bool_,
    score=np.float64,
    relative=np.float64,
    recency=np.float64,
    episode=record(turns=np.float64, unsaved_tokens=np.float64),
    scratch=record(lacks_keyword=np.bool_, scores=(np.float64, (MAX_CANDIDATES,))),
)


class BatchSettings(LearnerSettings):
    batch: Literal["turn", "conversation"] | Annotated[int, Field(ge=1, le=10**9)] = "turn"
    """When it writes: on each turn, once for a conversation, or when the user has said this many tokens."""

    def apply(self, state: Array) -> None:
        require_memory_arms(state["arms"][0])
        state["batch_tokens"] = {"turn": 0, "conversation": _NEVER}.get(str(self.batch), self.batch)
        state["reads"], state["reading_turns"] = MAX_READS, _NEVER


class TopSettings(BatchSettings):
    depth: int = Field(DEPTHS[-1], ge=1, le=MAX_CANDIDATES)
    """The most notes that it shows."""

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["depth"], state["reads"] = self.depth, min(np.searchsorted(DEPTHS, self.depth), MAX_READS)


class ThresholdSettings(TopSettings):
    score: float | None = None
    """The lowest score that is shown, on the store's own scale."""
    relative: float | None = Field(None, ge=0, le=1)
    """The same, as a share of the turn's best score. With neither key it is `RELATIVE`, which suits any scale."""
    recency: float = Field(0.0, ge=0, le=10)
    """Scores are first divided by (1 + the note's age in days) to this power."""

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["has_threshold"], state["recency"] = True, self.recency
        state["score"] = -_NEVER if self.score is None else self.score
        state["relative"] = RELATIVE * (self.score is None) if self.relative is None else self.relative


class FirstTurnSettings(TopSettings):
    turns: int = Field(1, ge=1, le=10**9)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["reading_turns"] = self.turns


class KeywordsSettings(TopSettings):
    words: str = Field(WORDS, max_length=10_000)
    """Words or phrases, with commas between them."""

    @field_validator("words")
    @classmethod
    def _has_a_word(cls, words: str) -> str:
        if not words.replace(",", " ").strip():
            raise ValueError("it needs a word, such as 'remember, last time'")
        return words

    def matches(self, text: str) -> bool:
        return bool(_pattern(self.words).search(text.casefold()))

    def hear(self, state: Array, text: str) -> None:
        state["scratch"]["lacks_keyword"] = not self.matches(text)


@lru_cache(64)
def _pattern(words: str) -> re.Pattern[str]:
    def whole_words(phrase: list[str]) -> str:
        first, *rest = map(re.escape, phrase)
        # Looking back only after the first word lets `re` leap to its first letter.
        start = f"(?<!{_IN_A_WORD}{first})" * bool(re.match(_IN_A_WORD, phrase[0]))
        end = f"(?!{_IN_A_WORD})" * bool(re.match(_IN_A_WORD, phrase[-1][-1]))
        return r"\s+".join([first + start, *rest]) + end

    return re.compile("|".join(map(whole_words, filter(None, map(str.split, words.casefold().split(","))))))


def configure(state: Array, features: Features, host: Host) -> bool:
    return True


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    episode = learner.episode
    reads = whole(learner.reads) if episode.turns < learner.reading_turns and not learner.scratch.lacks_keyword else 0
    episode.turns += 1.0
    episode.unsaved_tokens += turn.tokens
    write = Write.NONE.value
    if learner.batch_tokens == 0.0:
        write = Write.APPEND.value
    elif episode.unsaved_tokens >= learner.batch_tokens or feature(turn.context, learner.places.unsaved) >= 1.0:
        write, episode.unsaved_tokens = Write.SUMMARY.value, 0.0
    for count in range(MAX_READS + 1):
        decision.read_probabilities[count] = count == reads
    learner.probability = 1.0
    return _WRITE_KINDS * reads + write


@inline
def pick(learner: Record, decision: Record, candidates: Array) -> None:
    """A candidate with no score cannot be judged, so it is shown if its rank is within the depth."""
    scores, room, best = learner.scratch.scores, whole(learner.depth), 0.0
    for rank in range(len(candidates)):
        one = candidates[rank]
        if not learner.has_threshold or math.isnan(one.score):
            one.shown, scores[rank] = rank < learner.depth, math.nan
            room -= one.shown
        else:
            fades = learner.recency > 0.0 and one.score > 0.0 and one.age > 0.0
            scores[rank] = one.score / (1.0 + one.age) ** learner.recency if fades else one.score
            best = max(best, scores[rank])
    lowest = max(learner.score, learner.relative * best) if learner.relative > 0.0 and best > 0.0 else learner.score
    for _ in range(room if learner.has_threshold else 0):
        chosen, top = -1, lowest
        for rank in range(len(candidates) - 1, -1, -1):
            if scores[rank] >= top:
                chosen, top = rank, scores[rank]
        if chosen < 0:
            break
        candidates[chosen].shown, scores[chosen] = True, math.nan


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    pass


@inline
def finish(learner: Record, reward: float) -> None:
    learner.episode.turns = learner.episode.unsaved_tokens = 0.0


TOP_K = Kind(
    RIVAL,
    decide,
    learn,
    finish,
    TopSettings,
    contextual=True,
    watches=True,
    configure=configure,
    offer=Offer.CANDIDATES,
    pick=pick,
    needs_search=True,
)
THRESHOLD = replace(TOP_K, settings=ThresholdSettings)
FIRST_TURN = replace(TOP_K, settings=FirstTurnSettings)
KEYWORDS = replace(TOP_K, settings=KeywordsSettings, reads_text=True)
