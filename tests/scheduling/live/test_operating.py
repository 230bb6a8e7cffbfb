"""The switch, changing settings while workers run, and ids that stay apart."""

import shutil
import sys

import pytest

import bearsword
from bearsword import Scheduler, bandits
from bearsword.cli.main import main
from bearsword.scheduling.live.log import open_log
from bearsword.support.errors import UserError
from tests.postgres.server import PASSWORD, is_url


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["bearsword", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capsys.readouterr())
        assert (stop.value.code or 0) == status and PASSWORD not in printed
        return printed

    return run


@pytest.mark.parametrize(("baseline", "arm"), [(None, 10), ({"kind": "fixed", "arm": 7}, 7)])
def test_the_switch_takes_even_a_conversation_that_is_under_way(anywhere, recorder, baseline, arm):
    scheduler = anywhere(recorder, baseline=baseline, share=1, context=8)
    made = [scheduler.decide("a")]
    scheduler.pause()
    made += [scheduler.decide("a"), scheduler.decide("b")]
    assert scheduler.paused and all(scheduler.reward(one.id, 1) for one in made)
    scheduler.resume()
    made.append(scheduler.decide("a"))
    assert [(one.side, one.arm) for one in made] == [("learner", 4), *[("baseline", arm)] * 2, ("learner", 4)]
    assert [seen["notes"] * 32 for seen in recorder.seen] == [0, 2] and len(recorder.paid) == 1


def test_one_command_reaches_every_worker_and_no_restart_undoes_it(shared, location, command):
    arguments = {"baseline": "each-turn", "share": 1}
    workers = [shared("fixed", **arguments) for _ in range(2)]

    def sides():
        return {worker.decide("a").side for worker in workers}

    assert sides() == {"learner"}
    assert "Paused: every turn goes to each-turn" in command("scheduler", "pause", location)
    workers.append(shared("fixed", **arguments))
    assert sides() == {"baseline"} and "Paused" in command("scheduler", "status", location)
    assert "Running: 100%" in command("scheduler", "resume", location)
    assert sides() == {"learner"}
    with open_log(location) as log:
        assert [(one.side, one.period, one.turns) for one in log.conversations()] == [
            ("learner", 0, 2),
            ("baseline", 1, 3),
            ("learner", 2, 3),
        ]
        assert [one.paused for one in log.periods] == [False, True, False]


def test_new_prices_and_a_new_target_keep_what_was_learned(shared, location, command, tmp_path):
    worker = shared(op_cost=0.1, recall=1.0, one_search=True)
    for turn in range(5):
        worker.reward(worker.decide(turn, "Where?").id, 1)
    assert "op_cost 0.25" in command("scheduler", "set", location, "--recall", 0.8, "--op-cost", 0.25)
    restarted = shared(op_cost=0.1, recall=1.0, token_cost=2)
    for one in (worker, restarted):
        assert one.reward(one.decide(0, "Where?").id, 1)
        assert (one.settings.op_cost, one.settings.recall, one.settings.token_cost) == (0.25, 0.8, 2)
    for one in (worker, restarted):
        one.save(tmp_path / "learned.json")
        assert bandits.load(tmp_path / "learned.json").rewarded == 7
        state = one._learners._copies[0].bandit.state
        assert (state["recall"][0], state["costs"][0, 10]) == (0.8, 0.5)
    with open_log(location) as log:
        assert [one.cost for one in log.decisions()] == [0.2] * 5 + [0.5] * 2
        assert [one.settings.recall for one in log.periods] == [1, 0.8, 0.8]


def test_evaluate_keeps_the_periods_apart(shared, location, command, tmp_path):
    worker = shared({"kind": "fixed", "arm": 1}, baseline="each-turn", op_cost=0.25, one_search=True)
    for change in (lambda: worker.change(op_cost=1), worker.pause, lambda: None):
        for name in range(12):
            worker.reward(worker.decide(name).id, 1)
        change()
    found = [bearsword.evaluate(location, period=period, final=True) for period in (0, None, 2)]
    assert [(one.period, one.learner.turns + one.baseline.turns) for one in found] == [(0, 12), (1, 12), (2, 12)]
    assert [(one.cost.learner, one.cost.baseline) for one in found[:2]] == [(0.25, 0.5), (1, 2)]
    assert found[0].learner.turns == found[1].learner.turns > found[2].learner.turns == 0
    printed = command("evaluate", location, "--period", 0, "--csv", tmp_path / "log.csv")
    assert "period 0 alone" in printed and "Period 2, until now: 12 turns, op_cost 1.0, paused." in printed
    assert [line[-1] for line in (tmp_path / "log.csv").read_text().splitlines()[1::12]] == list("012")
    assert "It has 0, 1, 2" in command("evaluate", location, "--period", 3, status=2)


def test_a_change_that_is_refused_changes_nothing(anywhere):
    settings = (scheduler := anywhere("fixed")).settings
    for change, words in {"context": "started with context", "recal": "Did you mean", "op_cost": "op_cost"}.items():
        with pytest.raises(UserError, match=words):
            scheduler.change(max_ops=1, **{change: 5 if change == "context" else -1})
    assert scheduler.decide("a") and scheduler.settings == settings


def test_a_command_on_a_mistyped_name_makes_nothing(location, command):
    for arguments in (["scheduler", "pause"], ["scheduler", "status"], ["evaluate"]):
        assert "No Scheduler has used" in (printed := command(*arguments, location, status=2)) or "no file" in printed
    assert is_url(location) or not location.exists()


def test_the_command_moves_a_file(on_file, path, url, command):
    on_file("fixed").decide("a")
    assert "file first" in command("scheduler", "move", url, path, status=2)
    assert "Moved 1 decision and 0 pending texts to postgresql://127.0.0.1" in command("scheduler", "move", path, url)
    assert "fixed" in command("evaluate", url)


def test_copies_of_a_file_never_take_each_others_ids(path, clock):
    Scheduler(path, "fixed").close()
    with Scheduler(path, clock=clock) as ours, Scheduler(shutil.copy(path, f"{path}2"), clock=clock) as theirs:
        mine, other = ours.decide("ann").id, theirs.decide("ann").id
        for wrong in (other, mine + "0"):
            with pytest.raises(UserError, match="not the id of a decision that this Scheduler made"):
                ours.reward(wrong, 1)
        assert ours.reward(mine, 1) and theirs.reward(other, 1)
