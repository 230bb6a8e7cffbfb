"""`default`: one learner for every task. It sees only what a live host sees.

The `planner` learns from rewards when to read and write (docs/default.md). Where the host searches and passes replies
on, the `picker` learns from those which notes to show (docs/recall.md).
"""

from collections import ChainMap

import numpy as np
from pydantic import Field

from bearsword.bandits import thompson
from bearsword.bandits.candidates import MAX_RECALL, Offer
from bearsword.bandits.default import experience, hyperparameters, planner
from bearsword.bandits.default.picker import hyperparameters as picker_hyperparameters
from bearsword.bandits.default.picker import steps as picker
from bearsword.bandits.features import Features
from bearsword.bandits.informed import Host, Safeguard
from bearsword.bandits.kind import Kind, OutcomeView, TurnView, learner_record
from bearsword.support.kernels import Array, Record, inline, record

HYPERPARAMETERS = ChainMap(picker_hyperparameters.HYPERPARAMETERS, hyperparameters.HYPERPARAMETERS)
# A Scheduler's file holds these as bytes, and pads an older one with zeros. So a new field goes last.
DECISION = record(**planner.DECISION_FIELDS, **picker.DECISION_FIELDS)
_STATE = learner_record(
    DECISION,
    hyper=record(**{name: (np.float64, np.shape(value)) for name, value in HYPERPARAMETERS.items()}),
    scratch=record(**planner.SCRATCH, **picker.SCRATCH),
    **planner.FIELDS,
    **picker.FIELDS,
)


class DefaultSettings(thompson.ThompsonSettings):
    recall: float | None = Field(None, gt=0, le=MAX_RECALL)
    """A share of `each-turn`'s use of memory to keep whatever the prices, where there are replies."""

    def apply(self, state: Array) -> None:
        state["spread"], state["recall"], state["holds_recall"] = self.spread, self.recall or 1.0, bool(self.recall)


def configure(state: Array, features: Features, host: Host) -> bool:
    state["has_replies"], state["token_cost"] = host.replies, host.token_cost
    if not state["holds_recall"][0]:
        state["recall"] = host.recall
    return planner.configure(state, features, host)


def carry_over(state: Array) -> None:
    """Another store has its own scale of scores."""
    state["score_moments"] = 0.0


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    if not learner.has_replies:
        return planner.decide(learner, turn, decision)
    safeguard = Safeguard.RECALL.value if learner.holds_recall and turn.safeguard else turn.safeguard
    for_planner = TurnView(
        turn.context, turn.words, turn.has_words, min(safeguard, Safeguard.RECALL.value), turn.tokens
    )
    arm = planner.decide(learner, for_planner, decision)
    is_hashed = not decision.by_thompson and decision.hashed_count > 0
    return picker.decide(learner, decision, arm, turn.safeguard) if is_hashed else arm


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    planner.learn(learner, decision, outcome)
    if learner.has_replies and not outcome.off_policy and not outcome.imputed:
        picker.learn(learner, decision, outcome.gross)


KIND = Kind(
    _STATE,
    decide,
    learn,
    planner.finish,
    settings=DefaultSettings,
    learned=(*planner.LEARNED, *picker.LEARNED),
    optional=(*picker.LEARNED,),
    contextual=True,
    watches=True,
    carry_over=carry_over,
    configure=configure,
    hyperparameters=HYPERPARAMETERS,
    limits=planner.LIMITS | {"decision.position": 2**16, "decision.wanted_reads": 4},
    saved_as=planner.SAVED_AS,
    is_sound=planner.is_sound,
    data=experience.DIGEST,
    offer=Offer.CANDIDATES,
    pick=picker.pick,
    observe=picker.observe,
    without_replies={"decide": planner.decide, "learn": planner.learn},
)
