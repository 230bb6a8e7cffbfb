"""What a Scheduler keeps to, whatever its rewards and its clock do."""

import gzip
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bearsword
from bearsword import Scheduler, bandits
from bearsword.bandits.default.hyperparameters import HYPERPARAMETERS
from bearsword.scheduling.live import learners
from bearsword.scheduling.live.log import open_log
from bearsword.support.errors import UserError

STORED = Path(__file__).parents[2] / "stored"
SAFE_TURNS = HYPERPARAMETERS["safe_rewards"]
YEAR = 365 * 24 * 3600


def learned(scheduler, folder):
    scheduler.save(folder / "learned.json")
    return bandits.load(folder / "learned.json")


def visits(scheduler, clock, reward, turns=2500):
    """Short conversations, in which a quarter of the turns need a read. Return each turn's need and decision."""
    rng, made = Random(0), []
    for turn in range(turns):
        clock.now += 60
        needs = rng.random() < 0.25
        text = f"{'remind me of' if needs else 'tell us about'} topic {rng.randrange(50)}"
        made.append((needs, decision := scheduler.decide(turn // 8, text)))
        if (paid := reward(needs, decision.reads == 3, rng)) is not None:
            scheduler.reward(decision.id, paid)
    return made


def share_read(made, needing):
    reads = [decision.reads == 3 for needs, decision in made[-1000:] if needs == needing]
    return sum(reads) / len(reads)


@settings(max_examples=20)
@given(st.sampled_from(["default", "ucb1", "flush", "fixed"]), st.none() | st.floats(0, 3), st.sampled_from([0, 9]))
def test_every_decision_of_either_side_has_a_write(learner, max_ops, price):
    scheduler, used = Scheduler(learner=learner, baseline="flush", max_ops=max_ops, op_cost=price), {}
    for turn in range(SAFE_TURNS + 700):
        decision = scheduler.decide(turn // 5, "Where?")
        scheduler.reward(decision.id, 0)
        used[turn // 5] = used.get(turn // 5, 0) + (decision.reads + 1) * (decision.side == "learner")
        assert decision.write and (max_ops is None or used[turn // 5] <= max(max_ops, 1) * (turn % 5 + 1) + 1e-6)


def test_a_write_is_skipped_only_by_a_host_that_says_so():
    assert Scheduler(learner="flush", lossy_writes=True).decide("a").write == 0
    assert Scheduler(learner="flush").decide("a", may_delay=True).write == 0


def test_a_write_that_the_learner_left_out_is_charged(anywhere, recorder):
    recorder.arm = 0
    scheduler = anywhere(recorder, op_cost=0.25)
    now, later = scheduler.decide("a"), scheduler.decide("a", may_delay=True)
    scheduler.charge(later.id, 0.5)
    assert scheduler.reward(now.id, 1) and scheduler.reward(later.id, 1) and recorder.paid == [0.75, 0.5]


def test_a_frozen_learner_that_gave_memory_up_saves_and_reads_again(tmp_path, clock):
    trainer = Scheduler(clock=clock, lossy_writes=True)
    visits(trainer, clock, lambda *_: 0)
    trainer.save(tmp_path / "learned.json")
    frozen = {"warm_start": tmp_path / "learned.json", "frozen": True}
    assert Scheduler(learner=frozen, lossy_writes=True).decide("a", "Hello").arm == 0
    assert {one.arm for _, one in visits(Scheduler(learner=frozen), clock, lambda *_: None, 50)} == {10}


def test_a_file_of_format_1_gets_the_safe_settings(path, clock):
    path.write_bytes(gzip.decompress((STORED / "scheduler-default-1.db.gz").read_bytes()))
    with Scheduler(path, clock=clock) as scheduler:
        assert (scheduler.settings.default_reward, scheduler.settings.lossy_writes) == (None, False)


REWARDS = {
    "a coin": lambda needs, read, rng: rng.random() < 0.7,
    "only thumbs up": lambda needs, read, rng: 1 if rng.random() < 0.03 else None,
    "always 0": lambda needs, read, rng: 0,
    "always 1": lambda needs, read, rng: 1,
}


@pytest.mark.parametrize("default_reward", [None, 0.5])
@pytest.mark.parametrize("reward", REWARDS)
def test_on_stock_prices_rewards_that_say_nothing_of_memory_do_not_stop_the_reads(reward, default_reward, clock):
    made = visits(Scheduler(clock=clock, one_search=True, default_reward=default_reward), clock, REWARDS[reward])
    assert min(share_read(made, True), share_read(made, False)) > 0.88


def test_on_stock_prices_it_spares_the_reads_that_clearly_gain_nothing(clock):
    made = visits(Scheduler(clock=clock, one_search=True), clock, lambda needs, read, rng: needs * read)
    assert share_read(made, True) > 0.88 and share_read(made, False) < 0.2


def test_at_prices_of_the_users_own_it_gives_up_reads_that_do_not_pay(clock):
    made = visits(Scheduler(clock=clock, one_search=True, read_cost=2), clock, lambda needs, read, rng: needs * read)
    assert share_read(made, True) < 0.3


@pytest.mark.parametrize("learner", ["default", "ucb1", {"kind": "ucb1", "hold": 3}], ids=str)
def test_silence_teaches_nothing_and_leaves_nothing_waiting(anywhere, learner, clock, request):
    if "hold" in learner and request.node.callspec.params["anywhere"] == "on_server":
        pytest.skip("a server refuses hold")
    scheduler = anywhere(learner, reward_wait=10)
    scheduler.reward(scheduler.decide("a").id, 1)
    visits(scheduler, clock, lambda *_: None, 29)
    clock.now += 60
    scheduler.prune(YEAR)
    whole = scheduler._learners.saved()
    assert whole.training_turns == whole.hold and not whole.progress.parts[0].pending.selects


def test_defaults_teach_but_do_not_end_the_safe_start(anywhere, clock, tmp_path):
    scheduler = anywhere(default_reward=1, reward_wait=10, lossy_writes=True)
    scheduler.reward(scheduler.decide("a").id, 1)
    assert {one.arm for _, one in visits(scheduler, clock, lambda *_: None, SAFE_TURNS + 100)} == {10}
    learner = learned(anywhere() if scheduler.path or scheduler.database else scheduler, tmp_path)
    assert learner.rewarded == 1 and learner.differences[0] > SAFE_TURNS


def test_a_safeguard_does_not_stop_the_snapshots(on_file, clock, monkeypatch, caplog):
    monkeypatch.setattr(learners, "SNAPSHOT_CALLS", 400)
    monkeypatch.setattr(learners, "_BYTES_A_CALL", 10**9)
    visits(scheduler := on_file(), clock, lambda *_: 1, SAFE_TURNS + 150)
    assert scheduler._store.snapshots()[0] > 2 * SAFE_TURNS + 100 and not caplog.text


def test_the_log_shows_silence_as_no_reward(shared, location, clock):
    scheduler = shared("fixed", reward_wait=10)
    visits(scheduler, clock, lambda *_: None, 2)
    with open_log(location, clock.now + 60) as log:
        assert [(one.status, one.reward) for one in log.decisions()] == [("unrewarded", None)] * 2


@pytest.mark.parametrize("rewarded", [False, True])
@pytest.mark.parametrize("jump", [YEAR, -YEAR / 2])
def test_one_decision_with_a_wrong_clock_holds_nothing_up(anywhere, recorder, clock, jump, rewarded):
    scheduler, clock.now = anywhere(recorder, op_cost=0, default_reward=2, reward_wait=10), YEAR + jump
    wrong = scheduler.decide("wrong")
    assert not rewarded or scheduler.reward(wrong.id, 2)
    clock.now = YEAR
    visits(scheduler, clock, lambda *_: None, 5)
    assert recorder.paid == [2] * 5
    assert scheduler.prune(30) == 5


def test_evaluate_counts_the_turns_after_a_decision_from_the_future(shared, location, clock):
    scheduler = shared("uniform", baseline="each-turn")
    clock.now += YEAR
    scheduler.decide("wrong")
    clock.now -= YEAR
    visits(scheduler, clock, lambda *_: 1, 80)
    for per in ("turn", "conversation"):
        found = bearsword.evaluate(location, per=per, now=clock.now + 4000)
        assert found.learner.turns + found.baseline.turns == 81


@pytest.mark.parametrize("url", ["mysql://ann:hunter2@db/memory", "sqlite:///memory.db", Path("redis://db")])
@pytest.mark.parametrize("opening", [Scheduler, bearsword.evaluate])
def test_a_url_is_no_path(url, opening, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="URL") as refusal:
        opening(url)
    assert "hunter2" not in str(refusal.value) and not list(tmp_path.iterdir())
