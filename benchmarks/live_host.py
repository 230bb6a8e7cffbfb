"""The simulated assistant as a user's agent: it tells a Scheduler only what a live host could."""

from typing import NamedTuple

import numpy as np

from bearsword import Scheduler
from bearsword.scheduling.play import RESET
from bearsword.tasks.conversation.scenario import ConversationScenario

KEYS = ("context", "op_cost", "read_cost", "append_cost", "summary_cost", "token_cost")


class Turn(NamedTuple):
    id: str
    arm: int
    asked: bool
    success: float
    cost: float
    ended: bool


def settings_of(scenario: ConversationScenario) -> dict[str, object]:
    return {key: getattr(scenario, key) for key in KEYS} | {"one_search": True, "lossy_writes": True}


class Assistant:
    """Plays a seed's conversations one after another. Its caller gives the rewards, and ends each conversation."""

    def __init__(self, scenario: ConversationScenario, seed: int, turns: int, *, provenance: bool = True) -> None:
        self._play, self._provenance = scenario.play(turns=turns), provenance
        self._seed = seed
        self._unseen, self._ended = np.zeros(self._play.width, np.float32), True
        self._play.start(seed)

    def take_turn(self, scheduler: Scheduler) -> Turn:
        play, state = self._play, self._play.state
        if self._ended:
            play.advance(RESET, self._unseen)
            self.name = f"{self._seed}/{state.timeline.clock['episodes'][0]}"
        decision, before = scheduler.decide(self.name, play.text), state.notes.stores["notes"][0]
        _, self._ended, _, _, _, info = play.advance(decision.arm, self._unseen)
        asked, success, _, _, cost, tokens = info[:6]
        read = state.notes.rankings["note"][0, : play.clues["recalled_count"][0]]
        ids = [
            [f"{self.name}/{note}" for note in notes] for notes in (read, range(before, state.notes.stores["notes"][0]))
        ]
        # A question does not stay in this assistant's context.
        scheduler.done(decision.id, *ids * self._provenance, tokens=tokens, exchanges=int(not asked))
        return Turn(decision.id, decision.arm, bool(asked), success, cost, self._ended)
