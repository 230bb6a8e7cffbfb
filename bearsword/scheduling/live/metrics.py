"""A Scheduler's metrics. Tokens and use are the terms that `evaluate` adds up, so a window of them gives its ratios."""

import numpy as np

from bearsword.scheduling.live.records import LEARNER, SIDES, Decision, Entry
from bearsword.scheduling.live.tallies import tallies_of, token_terms, use_terms
from bearsword.support.telemetry import Attributes, Instrument, meter

_WRITES = ("none", "append", "summary")
_DECISIONS = Instrument("counter", "bearsword.decisions", "{decision}", "Decisions, by their side and their steps")
_TOKENS = [
    Instrument("counter", "bearsword.tokens.learner", "{token}", "Tokens of the learner's notes"),
    Instrument("counter", "bearsword.tokens.reference", "{token}", "Tokens of the reference's notes on the same turns"),
]
_USE = [
    Instrument("counter", "bearsword.use.learner", "{note}", "The learner's notes that replies use, estimated"),
    Instrument("counter", "bearsword.use.reference", "{note}", "The reference's notes that replies use, estimated"),
]
_MEASURED = Instrument("counter", "bearsword.use.turns", "{turn}", "The turns from which use is estimated")
_SERVING, _SHADOW = ({"bearsword.mode": mode} for mode in ("serving", "shadow"))


def described(decision: Decision) -> Attributes:
    return {
        "bearsword.side": decision.side,
        "bearsword.reads": decision.reads,
        "bearsword.write": _WRITES[decision.write],
    }


def decided(decision: Decision, check: float = 0.0) -> Decision:
    if counted_by := meter():
        is_estimated = decision.side == SIDES[LEARNER] and check != 0
        _DECISIONS.of(counted_by).add(1, {**described(decision), "bearsword.estimated": is_estimated})
    return decision


def picked(entry: Entry) -> None:
    if (counted_by := meter()) and (entry.shadow or (entry.side == LEARNER and entry.check)):
        tallies = tallies_of([entry.candidates], [entry.check])
        if entry.shadow:
            terms = tallies["picked_tokens"], tallies["shown_tokens"]
        else:
            terms = token_terms(tallies, np.frombuffer(entry.probabilities[:4] or bytes(4), np.float32))
        for counter, term in zip(_TOKENS, terms, strict=True):
            counter.of(counted_by).add(float(term[0]), _SHADOW if entry.shadow else _SERVING)


def replied(entry: Entry) -> None:
    if (counted_by := meter()) and (entry.shadow or (entry.side == LEARNER and entry.check > 0)):
        tallies, mode = tallies_of([entry.candidates], [entry.check]), _SHADOW if entry.shadow else _SERVING
        terms = (tallies["picked_used"], tallies["shown_used"]) if entry.shadow else use_terms(tallies)
        for counter, term in zip(_USE, terms, strict=True):
            counter.of(counted_by).add(float(term[0]), mode)
        _MEASURED.of(counted_by).add(1, mode)
