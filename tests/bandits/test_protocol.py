"""A user's class with `decide` and `learn` is told all that `default` is, wherever it runs."""

import pytest

from bearsword import Scheduler, bandits
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.loop import run
from bearsword.scheduling.text_features import word_codes
from bearsword.support.errors import UserError
from bearsword.tasks.registry import make_scenario


class Spy:
    """Its record is the turn's number in its episode, and that many zeros."""

    arm = 10

    def __init__(self, arm_count, seed, feature_names, arm_costs, steps_stay):
        self.told, self.turns, self.outcomes, self.finished = (feature_names, arm_costs, steps_stay), [], [], []
        Spy.latest = self

    def decide(self, turn):
        self.turns.append(turn)
        turn.episode = [sum(turn.episode) + 1]
        return self.arm, turn.episode + [0] * int(turn.episode[0] % 3)

    def learn(self, record, outcome):
        self.outcomes.append((record, outcome))

    def finish(self, episode, reward):
        self.finished.append((episode, reward))


def swept(name, turns):
    scenario = make_scenario(name)
    learner = LearnerSpec("Spy", {}, user_class=Spy).wrapped(scenario.shape, 0, scenario.features, scenario.host)
    (stretch,) = run(scenario.play(turns=turns), learner, 0, turns)
    return scenario, stretch.turns, Spy.latest


def test_a_sweep_tells_it_prices_text_and_provenance():
    scenario, turns, spy = swept("conversation", 300)
    assert spy.told == (scenario.features, scenario.host.costs, False)
    assert all(turn.text and turn.words.tolist() == word_codes(turn.text).tolist() for turn in spy.turns)
    assert [outcome.reward for _, outcome in spy.outcomes] == turns["reward"].tolist()
    assert {round(outcome.gross, 9) >= 0 for _, outcome in spy.outcomes} == {True}
    ages = [record[0] - writer[0] for record, outcome in spy.outcomes for writer in outcome.recalled]
    assert min(ages) >= 1 and max(ages) > 20
    assert spy.finished[0] == ([turns["ended"].argmax() + 1], 0)


def test_a_task_without_text_tells_none():
    spy = swept("large", 3)[2]
    assert spy.told[2] and {(turn.text, turn.words) for turn in spy.turns} == {(None, None)}


@pytest.mark.parametrize("on_file", [False, True])
def test_a_scheduler_tells_it_the_same_in_any_order(on_file, tmp_path, monkeypatch):
    monkeypatch.setattr(Spy, "arm", 9)
    with Scheduler(tmp_path / "a.db" if on_file else None, Spy, op_cost=0.25) as scheduler:
        first, second, third = (scheduler.decide("a", text) for text in ("I like swordfish", "And tea", "What?"))
        scheduler.done(first.id, wrote=["fish"])
        scheduler.done(second.id, wrote=["tea"])
        scheduler.done(third.id, read=["tea", "unknown", "fish"])
        scheduler.reward(third.id, 3)
        scheduler.reward(first.id, 1)
        scheduler.end("a", 7)
    spy = Spy.latest
    assert [(turn.text, turn.safeguard) for turn in spy.turns] == [
        ("I like swordfish", 1),
        ("And tea", 1),
        ("What?", 1),
    ]
    assert [(record, one.arm, one.gross, one.cost, one.reward, one.recalled) for record, one in spy.outcomes] == [
        ([3], 10, 3, 1, 2, [[2, 0, 0], None, [1, 0]]),
        ([1, 0], 10, 1, 1, 0, []),
        ([2, 0, 0], 10, 0, 1, -1, []),
    ]
    assert spy.finished == [([3], 7)]
    if on_file:
        assert b"swordfish" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())
        Scheduler(tmp_path / "a.db", Spy).close()
        rebuilt = Spy.latest
        assert rebuilt is not spy and not rebuilt.turns
        assert (rebuilt.outcomes, rebuilt.finished) == (spy.outcomes, spy.finished)


def test_without_finish_it_is_paid_the_end_reward_for_each_decision(monkeypatch):
    monkeypatch.delattr(Spy, "finish")
    scheduler = Scheduler(learner=Spy)
    scheduler.decide("a")
    scheduler.end("a", 7)
    assert [outcome.gross for _, outcome in Spy.latest.outcomes] == [7]


@pytest.mark.parametrize("returned", [3, (12, []), (0, ["my secret"]), (0, "text"), (0, [float("nan")]), (0, None)])
def test_a_bad_decision_is_refused(returned, monkeypatch):
    monkeypatch.setattr(Spy, "decide", lambda self, turn: returned)
    with pytest.raises(ValueError, match=r"Spy\.decide\(\) must return an arm and a record"):
        Scheduler(learner=Spy).decide("a")


def test_a_class_that_lacks_learn_is_refused(monkeypatch):
    monkeypatch.delattr(Spy, "learn")
    with pytest.raises(UserError, match=r"learn\(self, record, outcome\)"):
        Scheduler(learner=Spy)


@pytest.mark.parametrize(("hold", "paid"), [(1, [([2, 0, 0], 2), ([1, 0], 1)]), (2, [([1, 0], 1.5)])])
def test_it_has_the_simple_face_too(hold, paid, monkeypatch):
    monkeypatch.setattr(bandits, "Spy", Spy, raising=False)
    learner = bandits.make("bearsword.bandits:Spy", hold=hold)
    assert [learner.select([1]), learner.select([2])] == [10, 10]
    for turn in (2, 1):
        learner.update(10, turn, context=[turn])
    learner.end_episode()
    assert [(record, outcome.reward) for record, outcome in Spy.latest.outcomes] == paid
    assert Spy.latest.finished == [([2 / hold], 0)]


class Listener:
    def __init__(self, arm_count, seed):
        self.calls = []

    def hear(self, clues):
        self.calls.append((bool(clues["word_count"]), bool(clues["recalled_count"])))

    def select(self, context):
        return 10

    def update(self, arm, reward):
        self.calls.append("update")


def test_a_class_with_hear_is_told_its_clues_at_the_start_and_before_each_reward():
    scenario = make_scenario("conversation")
    learner = LearnerSpec("Listener", {}, user_class=Listener).wrapped(scenario.shape, 0, scenario.features)
    list(run(scenario.play(turns=100), learner, 0, 100))
    calls = learner.parts[0].calls
    assert calls[:3] == [(True, False), (True, False), "update"] and (True, True) in calls
