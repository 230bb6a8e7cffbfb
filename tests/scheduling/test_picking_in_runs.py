"""What a learner's pick adds to its decision record reaches `learn`, in both loops and however late."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bearsword.bandits import KINDS
from bearsword.bandits.candidates import Offer
from bearsword.bandits.kind import Kind, learner_record
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.loop import compiled_run, python_run
from bearsword.support.kernels import inline, record
from bearsword.tasks.registry import make_scenario

TURNS = 300


@inline
def decide(learner, turn, decision):
    decision.tokens = 0
    return 10


@inline
def pick(learner, decision, candidates):
    last = candidates[len(candidates) - 1]
    last.shown, decision.tokens = True, last.tokens


@inline
def learn(learner, decision, outcome):
    learner.tokens += decision.tokens


class LastCandidate:
    def __init__(self, arms, seed):
        self.tokens = 0

    def decide(self, turn):
        return 10, []

    def pick(self, record, candidates, text):
        record.append(candidates[-1].tokens)
        return candidates[-1:]

    def learn(self, record, outcome):
        self.tokens += sum(record)


@pytest.fixture
def built_in(monkeypatch):
    state = learner_record(record(arm=np.uint8, tokens=np.int32), tokens=np.float64)
    kind = replace(Kind(state, decide, learn), configure=lambda *_: True, offer=Offer.CANDIDATES, pick=pick)
    monkeypatch.setitem(KINDS, "last", "last:KIND")
    monkeypatch.setitem(sys.modules, "bearsword.bandits.last", SimpleNamespace(KIND=kind))
    return LearnerSpec.of("last")


def learned_and_turns(spec, scenario, run=python_run):
    learner = spec.wrapped(scenario.shape, 0, scenario.features, scenario.host)
    (stretch,) = run(scenario.play(turns=TURNS), learner if run is compiled_run else learner.plainest(), 0, TURNS)
    return learner.plainest().tokens, stretch.turns


@pytest.mark.parametrize("delay", [0, 7])
def test_a_users_class_learns_of_the_tokens_that_it_was_charged(delay):
    scenario = make_scenario("returning", reward_delay=delay)
    tokens, turns = learned_and_turns(LearnerSpec("Last", {}, user_class=LastCandidate), scenario)
    assert tokens == scenario.turn_cells(turns["info"])["memory_tokens"][: TURNS - delay].sum() > 0


@pytest.mark.slow
@pytest.mark.parametrize("run", [compiled_run, python_run])
@pytest.mark.parametrize("keys", [{"base": "returning"}, {"base": "returning", "reward_delay": 7}, {"base": "classic"}])
def test_a_built_in_learner_does_the_same_and_is_offered_nothing_in_a_maze(built_in, run, keys):
    scenario = make_scenario(None, **keys)
    tokens, turns = learned_and_turns(built_in, scenario, run)
    expected, theirs = learned_and_turns(LearnerSpec("Last", {}, user_class=LastCandidate), scenario)
    assert tokens == expected and bool(tokens) == scenario.host.searches
    assert np.array_equal(turns["reward"], theirs["reward"])
