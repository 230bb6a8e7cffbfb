"""`default` in a Scheduler, learning from replies."""

import numpy as np
import pytest

import bearsword
from bearsword import Scheduler
from bearsword.bandits.default.picker.hyperparameters import HYPERPARAMETERS
from bearsword.support.errors import UserError
from tests.scheduling.live.shop import DAY, NOTES, REPLIES, Shop


def scheduler(path=None, learner=None, **settings):
    return Scheduler(path, learner, one_search=True, clock=lambda: 1e9, **settings)


@pytest.mark.parametrize(("columns", "most_tokens"), [(4, 0.5), (2, 0.7)])
def test_it_keeps_recall_for_far_fewer_tokens_with_no_reward(columns, most_tokens):
    shop = Shop(scheduler(), columns=columns)
    recall, tokens = shop.play(1500)
    assert recall > 0.95 and tokens < most_tokens
    assert "It aims at 100% of each-turn's use" in shop.scheduler.explain()


@pytest.mark.parametrize("how", REPLIES)
def test_with_no_signal_it_stays_with_each_turn_and_says_why(how):
    shop = Shop(scheduler(), REPLIES[how])
    recall, tokens = shop.play(800)
    assert recall >= 1 and tokens < 1.05
    why = (
        "no reply has repeated"
        if "parrots" not in how
        else "of the decoys"
        if "first" in how
        else "do not clearly show"
    )
    assert why in shop.scheduler.explain()


def loosely(shown, needed, chance):
    """It repeats good matches, and old notes, about as often as those that matter, which tend to be new."""
    rates = [0.3 * 2 ** ((score - 9) / 2) / (1 if 1e9 - time > 20 * DAY else 4) for *_, score, time in shown]
    rates = [0.3 if row[0] in needed else rate for row, rate in zip(shown, rates, strict=True)]
    return " - ".join(row[1] for row, rate in zip(shown, rates, strict=True) if chance.random() < rate)


def test_the_prior_for_good_matches_keeps_recall_that_a_misleading_signal_would_lose(monkeypatch):
    def recall():
        return np.mean([Shop(scheduler(seed=seed), loosely, seed=seed).play(400)[0] for seed in range(4)])

    with_prior = recall()
    monkeypatch.setitem(HYPERPARAMETERS, "rank_prior", 0.0)
    assert with_prior > 0.82 > recall()


def test_with_no_replies_it_is_each_turn():
    shop = Shop(scheduler(), reply=None)
    assert shop.play(200) == (1, 1)
    assert "No reply has been passed on" in shop.scheduler.explain()


@pytest.mark.slow
def test_it_goes_back_to_each_turn_when_the_model_starts_to_parrot():
    shop = Shop(scheduler())
    assert shop.play(800)[1] < 0.7
    shop.reply = REPLIES["parrots at random"]
    assert min(shop.play(300)[0] for _ in range(5)) > 0.95
    assert "picks no notes of its own" in shop.scheduler.explain()


def test_the_target_changes_on_reopening_and_nothing_learned_is_lost(tmp_path):
    with scheduler(tmp_path / "s.db") as first:
        (shop := Shop(first)).play(600)
    with scheduler(tmp_path / "s.db", recall=0.6) as shop.scheduler:
        recall, tokens = shop.play(200)
    assert 0.45 < recall < 0.9 and tokens < 0.2
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert not any(note[:6].encode() in stored for note in NOTES)


def test_a_saved_learner_saves_from_its_first_turn(tmp_path):
    Shop(first := scheduler()).play(800)
    first.save(tmp_path / "learner.json")
    assert Shop(scheduler(learner=tmp_path / "learner.json"), seed=1).play(60)[1] < 0.6


def test_two_processes_learn_what_one_would(tmp_path):
    alone, pair = Shop(scheduler()), [scheduler(tmp_path / "s.db") for _ in range(2)]
    alone.play(300)
    shop = Shop(pair[0])
    for turn in range(6):
        shop.scheduler = pair[turn % 2]
        shop.play(50)
    assert shop.totals == alone.totals and shop.totals["tokens"] < shop.totals["top_tokens"]
    for one in pair:
        one.close()


def test_writes_are_left_to_the_host_once_replies_come():
    (shop := Shop(scheduler())).play(40)
    assert shop.scheduler.decide("a", may_delay=True).write == 0
    assert shop.scheduler.decide("b").write == 1


def missing(count, chance):
    return 1.0 - count / 2


@pytest.mark.slow
def test_prices_and_rewards_move_it_from_the_target_in_either_direction():
    played = {}
    for price in (0.01, 20):
        shop = Shop(scheduler(token_cost=price), reward=missing)
        shop.play(3000)
        played[price] = shop.play(1000)[0]
    assert played[0.01] > 1.1 and played[20] < 0.7


@pytest.mark.slow
@pytest.mark.parametrize(
    "reward", [missing, lambda count, chance: -100.0 if chance.random() < 0.002 else chance.randint(1, 5)]
)
def test_at_the_stock_prices_no_reward_costs_recall(reward):
    recall, tokens = Shop(scheduler(), reward=reward).play(3000)
    assert recall > 0.95 and tokens < 0.5


def test_at_a_share_of_0_it_learns_and_changes_no_prompt(tmp_path):
    with scheduler(tmp_path / "s.db", baseline="each-turn", share=0) as watching:
        shop = Shop(watching)
        assert shop.play(900) == (1, 1)
    found = bearsword.evaluate(tmp_path / "s.db")
    assert found.shadow.tokens.high < 0.7 and 0.7 < found.shadow.use_kept.value <= 1
    assert "the learner would have shown" in str(found) and "a lower bound on recall" in str(found)
    with scheduler(tmp_path / "s.db", share=1) as shop.scheduler:
        shop.play(100)
        assert shop.play(100)[1] < 0.5


def test_all_of_a_users_conversations_go_to_one_side():
    split = scheduler(baseline="each-turn", share=0.5)
    sides = [{split.decide(f"{user} {visit}", user=user).side for visit in range(5)} for user in range(40)]
    assert all(len(one) == 1 for one in sides) and len(set().union(*sides)) == 2


def test_evaluate_reports_what_was_kept_and_saved(tmp_path):
    with scheduler(tmp_path / "s.db") as one:
        recall, tokens = Shop(one).play(1500)
    found = bearsword.evaluate(tmp_path / "s.db")
    assert found.savings.use_kept.low < recall < found.savings.use_kept.high < 2
    assert found.savings.tokens.value == pytest.approx(tokens, abs=0.01)
    assert "FALLEN" not in str(found) and "fewer in 1,500 turns" in str(found)


@pytest.mark.slow
def test_evaluate_says_so_when_check_turns_show_that_recall_has_fallen(tmp_path):
    with scheduler(tmp_path / "s.db", {"kind": "default", "recall": 0.35}) as one:
        assert Shop(one).play(5000)[0] < 0.6
    assert "RECALL HAS FALLEN: it kept" in str(bearsword.evaluate(tmp_path / "s.db"))


def test_evaluate_says_so_of_a_learner_with_no_check_turns(tmp_path):
    with scheduler(tmp_path / "s.db", {"kind": "top-k", "depth": 1}, baseline="each-turn") as one:
        Shop(one).play(1600)
    found = bearsword.evaluate(tmp_path / "s.db")
    assert found.savings is None and found.split_by == "user" and found.notes_used.verdict == "worse"
    assert "RECALL HAS FALLEN: the learner's replies used" in str(found)


def test_evaluate_says_why_nothing_is_saved(tmp_path):
    with scheduler(tmp_path / "s.db") as one:
        Shop(one, REPLIES["parrots every note"]).play(200)
    assert "used 100% of the top ten and 100% of the decoys" in str(bearsword.evaluate(tmp_path / "s.db"))


class Listening:
    def __init__(self, arms, seed):
        Listening.heard = []

    def decide(self, turn):
        return 10, [7]

    def pick(self, record, candidates, text):
        return [0, 2, 3]

    def observe(self, record, used):
        self.heard.append((record, used))

    def learn(self, record, outcome):
        pass


def test_a_reply_counts_once_and_reaches_a_class_of_the_users():
    one, rows = scheduler(learner=Listening), [*enumerate(NOTES[:3]), (3, "Hi")]
    decision = one.decide("c")
    assert not one.used(decision.id, [])
    shown = one.pick(decision.id, rows)
    for bad, cause in (([True], "returned 3 notes"), ([1, 2, 3], "True, False or None"), ("yes", "must be a list")):
        with pytest.raises(UserError, match=cause):
            one.used(decision.id, bad)
    assert one.replied(decision.id, NOTES[2], shown) and not one.used(decision.id, np.ones(3, bool))
    assert Listening.heard == [([7], {0: False, 2: True})]


@pytest.mark.parametrize("recall", [0, -1, 3, float("nan"), "all"])
def test_a_bad_target_is_refused(recall):
    with pytest.raises(UserError, match="recall"):
        Scheduler(recall=recall)


@pytest.mark.parametrize(
    "score", [lambda rank: -rank * 1e-9, lambda rank: 1e300, lambda rank: float("inf"), lambda rank: None]
)
def test_odd_scores_and_empty_notes_leave_it_whole(score, tmp_path):
    one = scheduler()
    for turn in range(80):
        decision = one.decide(turn, "Hello")
        shown = one.pick(decision.id, [(rank, NOTES[rank] * (rank % 7), score(rank), 0) for rank in range(turn % 31)])
        one.replied(decision.id, NOTES[1], shown)
        one.reward(decision.id, turn % 2)
    one.save(tmp_path / "learner.json")
    assert np.isfinite(bearsword.bandits.load(tmp_path / "learner.json").state["use_weights"]).all()
