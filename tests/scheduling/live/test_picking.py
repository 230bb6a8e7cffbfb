import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from random import Random

import numpy as np
import pytest

from bearsword import Scheduler
from bearsword.bandits.candidates import CANDIDATE, Candidate
from bearsword.support.errors import UserError

DAY, NOW = 86_400, 1000 * 86_400
RIVALS = ["top-k", "threshold", "first-turn", "keywords", "full-context"]


def rows(*scores, ages=None):
    return [(at, f"note {at}", score, NOW - DAY * (ages[at] if ages else 0)) for at, score in enumerate(scores)]


def shown(learner, found, text="Remember my cat?"):
    scheduler = Scheduler(learner=learner, clock=lambda: NOW)
    return [row[0] for row in scheduler.pick(scheduler.decide("c", text).id, found)]


@pytest.mark.parametrize(
    ("keys", "found", "expected"),
    [
        ({"score": 5}, rows(9, 5, 4.9), [0, 1]),
        ({"score": 10}, rows(9, 5), []),
        ({"score": 1, "depth": 2}, rows(9, 8, 7), [0, 1]),
        ({"relative": 0.8}, rows(0.5, 0.41, 0.39), [0, 1]),
        ({"relative": 0.5, "score": 6}, rows(9, 5), [0]),
        ({"score": 3, "recency": 1}, rows(9, 8, 4, ages=[3, 1, 0]), [1, 2]),
        ({"score": 0, "recency": 1, "depth": 1}, rows(9, 8, 5, ages=[3, 1, 0]), [2]),
        ({"score": -2.5, "recency": 1}, rows(-2, -3, ages=[0, 9]), [0]),
        ({}, rows(-2, -3), [0, 1]),
        ({"score": 5}, [(at, "note") for at in range(30)], list(range(10))),
        ({"score": 5, "depth": 2}, rows(9, None, 8, None), [0, 1]),
    ],
)
def test_what_a_threshold_shows(keys, found, expected):
    assert shown({"kind": "threshold", **keys}, found) == expected


def test_a_threshold_is_its_formula():
    for random in map(Random, range(30)):
        count, depth, recency = random.randrange(31), random.randint(1, 30), random.random()
        scores, ages = ([random.uniform(1, 20) for _ in range(count)] for _ in range(2))
        faded = [score / (1 + age) ** recency for score, age in zip(scores, ages, strict=True)]
        best = sorted(range(count), key=lambda at: -faded[at])[:depth]
        learner = {"kind": "threshold", "score": 3, "depth": depth, "recency": recency}
        assert shown(learner, rows(*scores, ages=ages)) == sorted(at for at in best if faded[at] >= 3)


@pytest.mark.parametrize(
    ("learner", "depth", "count"),
    [
        ("each-turn", 10, 10),
        ({"kind": "fixed", "arm": 4}, 2, 2),
        ({"kind": "fixed", "arm": 0}, 0, 0),
        ({"kind": "top-k", "depth": 3}, 30, 3),
        ({"kind": "top-k", "depth": 30}, 30, 30),
        ("full-context", None, 50),
    ],
)
def test_any_learner_says_how_deep_to_search_and_what_to_show(learner, depth, count):
    assert Scheduler(learner=learner).decide("c").depth == depth
    assert shown(learner, rows(*range(50, 0, -1))) == list(range(count))


def test_keywords_are_whole_words_and_phrases_in_any_script():
    scheduler = Scheduler(learner={"kind": "keywords", "words": "my, Last Time, 覚えて, c++,"})
    texts = {
        "MY cat": 1,
        "an enemy myth": 0,
        "as last\ntime.": 1,
        "last of time": 0,
        "を覚えてる": 1,
        "C++17": 1,
        "": 0,
    }
    assert {text: int(scheduler.decide("c", text).reads > 0) for text in texts} == texts
    with pytest.raises(UserError, match="needs a word"):
        Scheduler(learner={"kind": "keywords", "words": " , "})


def test_first_turn_counts_each_conversations_own_turns():
    scheduler = Scheduler(learner={"kind": "first-turn", "turns": 2})
    assert [scheduler.decide(name).reads for name in "ababab"] == [3, 3, 3, 3, 0, 0]
    scheduler.end("a")
    assert scheduler.decide("a").reads == 3


@pytest.mark.parametrize("kind", RIVALS)
@pytest.mark.parametrize(("batch", "writes"), [("turn", "111111"), ("conversation", "000020"), (25, "002002")])
def test_every_rival_batches_its_writes(kind, batch, writes):
    scheduler = Scheduler(learner={"kind": kind, "batch": batch}, context=5)
    assert "".join(str(scheduler.decide("c", "x" * 40, may_delay=True).write) for _ in writes) == writes
    assert scheduler.decide("other", "Not to be lost.").write


@pytest.mark.parametrize("kind", RIVALS)
def test_a_rival_is_a_baseline_that_another_worker_can_pick_for(kind, tmp_path):
    path, found = tmp_path / "s.db", [(at, "Marmalade", 30 - at) for at in range(30)]
    with Scheduler(path, "each-turn", baseline=kind, share=0) as first, Scheduler(path) as second:
        decision = first.decide("c", "Remember my marmalade?")
        picked = second.pick(decision.id, found, "Remember my marmalade?")
        assert decision.side == "baseline" and picked == first.pick(decision.id, found) and picked
    with Scheduler(path) as third:
        assert third.pick(decision.id, found) == picked
    assert b"armalade" not in b"".join(one.read_bytes() for one in tmp_path.iterdir())


class Noting:
    seen, taught, returns = None, None, staticmethod(lambda candidates: [candidates[1], 0, 1])

    def __init__(self, arms, seed):
        pass

    def decide(self, turn):
        return 10, [turn.tokens]

    def pick(self, record, candidates, text):
        Noting.seen = candidates, text
        record.append(len(candidates))
        return self.returns(candidates)

    def learn(self, record, outcome):
        Noting.taught = record


@pytest.mark.parametrize("on_file", [False, True])
def test_a_users_class_sees_the_candidates_and_keeps_its_first_pick(on_file, tmp_path):
    found = [("a", "Tea, please."), ("b", "Cats.", 0.5, datetime.fromtimestamp(NOW - 2 * DAY, UTC)), ("c", "", 0.1)]
    with Scheduler(tmp_path / "s.db" if on_file else None, Noting, clock=lambda: NOW) as scheduler:
        decision = scheduler.decide("c", "Any cats?")
        assert scheduler.pick(decision.id, iter(found[:2]), "Any cats?") == found[:2]
        expected = [Candidate(0, None, 3, None, "Tea, please."), Candidate(1, 0.5, 2, 2.0, "Cats.")]
        assert Noting.seen == (expected, "Any cats?")
        scheduler.pick(decision.id, found)
        scheduler.reward(decision.id, 1)
    assert Noting.taught == [3, 2]
    if on_file:
        with closing(sqlite3.connect(tmp_path / "s.db")) as db:
            [(kept,)] = db.execute("SELECT candidates FROM decisions").fetchall()
        assert np.frombuffer(kept, CANDIDATE)["shown"].tolist() == [True, True]


def test_a_slow_pick_holds_up_no_other_conversation(monkeypatch):
    scheduler = Scheduler(learner=Noting)
    monkeypatch.setattr(Noting, "returns", staticmethod(lambda _: [int(scheduler._transaction.locked())]))
    assert scheduler.pick(scheduler.decide("c").id, rows(2, 1)) == rows(2)


@pytest.mark.parametrize("returned", [None, [2], [-1], [True, False], ["0"], 1])
def test_a_bad_pick_is_named(monkeypatch, returned):
    monkeypatch.setattr(Noting, "returns", staticmethod(lambda _: returned))
    with pytest.raises(ValueError, match=r"Noting\.pick\(\) must return the candidates to show"):
        shown(Noting, rows(2, 1))


@pytest.mark.parametrize("found", [["ab"], [(1,)], [(1, 2)], [{"id": 1, "text": "a"}], [None], None])
def test_bad_rows_are_named(found):
    with pytest.raises(UserError, match="search"):
        shown("threshold", found)


@pytest.mark.parametrize("kind", ["threshold", Noting])
def test_a_wrapper_would_hide_the_pick_and_is_refused(kind):
    with pytest.raises(UserError, match="no `hold` or `arm_set`"):
        Scheduler(learner={"kind": kind, "hold": 2})
