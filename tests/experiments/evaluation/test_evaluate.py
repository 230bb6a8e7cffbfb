"""From a real Scheduler's file to the command's words and the CSV."""

import csv
import random
import shutil
import sys
from datetime import UTC, datetime

import pytest

import bearsword
from bearsword import Scheduler
from bearsword.cli.main import main
from bearsword.experiments.evaluation.export import export_csv
from bearsword.support.errors import UserError
from benchmarks.evaluation import holds

START = datetime(2020, 1, 1, tzinfo=UTC).timestamp()
RANDOM_READS = {"kind": "rates", "read": 0.5, "write": 0.0, "read_count": 3}


class Agent:
    """Every other turn is a question, which goes well nine times in ten with a read, and three in ten without."""

    def __init__(self, path, learner=RANDOM_READS, **settings):
        self.now, self.random = START, random.Random(0)
        settings = {"baseline": "each-turn", "lossy_writes": True} | settings
        self.scheduler = Scheduler(path, learner, clock=lambda: self.now, **settings)

    def talk(self, names, paid="turn", tokens=None):
        for name in names:
            rewards = {}
            for asks in False, True, False, True:
                self.now += 1
                decision = self.scheduler.decide(name, "Where?" if asks else "Well.", {"=asks,": asks})
                self.scheduler.done(decision.id, tokens=tokens and tokens * decision.reads)
                rewards[decision.id] = float(self.random.random() < (0.3 if asks and not decision.reads else 0.9))
            last = rewards[decision.id]
            given = {"turn": rewards, "last": {decision.id: last}, "alike": dict.fromkeys(rewards, last)}
            for id, reward in given.get(paid, {}).items():
                self.scheduler.reward(id, reward)
            self.scheduler.end(name, last if paid == "end" else None)
        return self

    def close(self):
        self.scheduler.close()


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "memory.db"
    Agent(path, op_cost=0.002, token_cost=0.01).talk(range(600), tokens=100).close()
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my #1 log?.db"


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["bearsword", "evaluate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == status
        return "".join(capsys.readouterr())

    return run


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_true_figures_are_found(played):
    found = bearsword.evaluate(played, read_rules={"mine": lambda turns: 3 * turns["=asks,"]})
    assert (found.per, found.learner.turns + found.baseline.turns) == ("turn", 2400)
    assert [each.verdict for each in (found.reward, found.cost, found.net)] == ["worse", "better", "worse"]
    assert holds(found.reward.difference, -0.15)
    assert holds(found.cost.difference, -0.0065)
    assert found.read_rules["mine"] == found.read_rules["when question_mark"]
    assert holds(found.read_rules["always 3"].reward_change, 0.15)
    assert found.read_rules["always 3"].cost_change == pytest.approx(0.0045, abs=0.0003)
    assert "on 100% of turns" in found.read_rules["always 1"].declined


def test_the_command_prints_the_same_and_changes_nothing(played, command):
    before, printed = played.read_bytes(), command(played)
    assert printed == f"{bearsword.evaluate(played)}\n"
    assert "Net reward: the learner loses to the baseline." in printed
    assert "Cost: the learner costs less than the baseline." in printed
    assert played.read_bytes() == before


def test_the_commands_options(played, command):
    assert "For each conversation" in command(played, "--per", "conversation")
    assert "\nwhen =asks, " in command(played, "--read-when", "=asks,")
    assert "There is no decision to count." in command(played, "--since", "2021-01-01")
    late = bearsword.evaluate(played, since=datetime.fromtimestamp(START + 2000.5))
    assert late.learner.conversations + late.baseline.conversations == 100


def test_a_small_gap_comes_with_a_forecast(path, command):
    Agent(path, "flush").talk(range(100)).close()
    assert "Reward: can't tell yet. If the gap seen is real, about " in command(path)


@pytest.mark.parametrize(
    ("settings", "count", "paid", "words"),
    [
        ({}, 0, "turn", "That takes about 60 more"),
        ({"share": 0.1}, 5, "turn", "each side needs 30 conversations"),
        ({"share": 0}, 5, "turn", "at a share of 0 one side gets every conversation"),
        ({"baseline": None}, 5, "turn", "nothing to compare with"),
        ({}, 90, "never", "and the log has 0."),
        ({"op_cost": 0}, 90, "turn", "Cost: none on either side."),
        ({}, 90, "end", "For each conversation"),
        ({}, 90, "last", "rewards come for whole conversations"),
        ({}, 90, "alike", "get the same reward"),
        ({"learner": "thompson"}, 90, "turn", "does not log the propensities"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_log_that_falls_short_says_how(path, command, settings, count, paid, words):
    Agent(path, **settings).talk(range(count), paid).close()
    assert words in command(path)


def test_a_file_in_use_waits_for_its_rewards(path):
    agent = Agent(path, default_reward=-1).talk(range(10)).talk([10], "never").talk([11])
    waiting = bearsword.evaluate(path, now=agent.now)
    assert (waiting.waiting_turns, "add --final" in str(waiting)) == (8, True)
    over = bearsword.evaluate(path, now=agent.now + 3600)
    assert (over.waiting_turns, over.learner.rewarded_turns + over.baseline.rewarded_turns) == (0, 44)
    assert str(bearsword.evaluate(path, now=agent.now, final=True)) == str(over)
    agent.close()


def test_an_ended_conversation_waits_for_its_end_reward(path):
    agent = Agent(path).talk(range(3), "end").talk([3], "never")
    assert bearsword.evaluate(path, now=agent.now).waiting_turns == 4
    agent.scheduler.end(3, reward=1.0)
    assert bearsword.evaluate(path, now=agent.now).waiting_turns == 0
    agent.close()


def test_the_default_learners_log_supports_a_rule_after_its_safe_start(path):
    Agent(path, "default", baseline=None).talk(range(1000)).close()
    found = bearsword.evaluate(path)
    assert 0 < found.drawn_turns < found.learner.turns
    estimated = [rule for rule in found.read_rules.values() if not rule.declined]
    assert estimated
    assert all(rule.reward == pytest.approx(0.9, abs=0.1) for rule in estimated if rule.reads > 0)


def test_each_conversation_keeps_its_own_share(path):
    for share, names in (0.0, range(20)), (0.5, range(20, 120)), (1.0, range(120, 130)):
        Agent(path, share=share).talk(names).close()
    found = bearsword.evaluate(path)
    assert (found.unmatched_conversations, found.cost.verdict) == (30, "better")


def test_a_conversation_that_lost_its_start_is_left_out(path):
    agent = Agent(path).talk(range(10))
    agent.scheduler.prune(17.5)
    agent.close()
    found = bearsword.evaluate(path)
    assert (found.pruned_conversations, found.learner.turns + found.baseline.turns) == (1, 16)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"per": "day"}, "not 'day'"),
        ({"since": "yesterday"}, "not 'yesterday'"),
        ({"since": datetime.min}, "too far from today"),
        ({"read_rules": {"mine": 3}}, "a function for each name"),
        ({"read_rules": {"mine": lambda turns: 4}}, "from 0 to 3"),
        ({"read_rules": {"mine": lambda turns: None}}, "from 0 to 3"),
        ({"read_rules": {"mine": lambda turns: turns["text_length"]}}, "whole number"),
        ({"read_rules": {"mine": lambda turns: turns["question"]}}, "Did you mean 'question_mark'"),
        ({"read_rules": {"mine": lambda turns: turns["since_read"] > 0}}, "other values under that rule"),
    ],
)
def test_a_bad_argument_is_named(played, options, words):
    with pytest.raises(UserError, match=words):
        bearsword.evaluate(played, **options)


@pytest.mark.parametrize("content", [None, b"", b"id,reward\n1,2\n" * 50])
def test_another_kind_of_file_is_refused_and_left_alone(path, command, content):
    if content is not None:
        path.write_bytes(content)
    assert path.name in command(path, "--csv", path.with_name("out.csv"), status=2)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == ({} if content is None else {path: content})


def test_the_csv_adds_up_to_the_figures(played, command, tmp_path):
    for _ in range(2):
        assert "Wrote 2,400 decisions" in command(played, "--csv", tmp_path / "log.csv")
    rows, found = rows_of(tmp_path / "log.csv"), bearsword.evaluate(played)
    learners = [row for row in rows if row["side"] == "learner"]
    for name in "reward", "cost", "reads":
        assert sum(float(row[name]) for row in learners) / len(learners) == pytest.approx(getattr(found, name).learner)
    assert [learners[0][f"chance_{reads}"] for reads in range(4)] == ["0.5", "0.0", "0.0", "0.5"]
    assert (rows[1]["time"], rows[1]["feature_=asks,"]) == ("2020-01-01T00:00:02.000Z", "1.0")


def test_an_end_reward_stands_on_one_row_and_an_awaited_one_is_blank(path, tmp_path):
    agent = Agent(path).talk(range(2), "end")
    export_csv(path, tmp_path / "log.csv", now=agent.now)
    agent.close()
    rows = rows_of(tmp_path / "log.csv")
    assert [bool(row["end_reward"]) for row in rows] == [False, False, False, True] * 2
    assert {(row["status"], row["reward"]) for row in rows} == {("waiting", "")}


@pytest.mark.parametrize("name", ["memory.db", "memory.db-wal", "mine.csv"])
def test_the_csv_replaces_no_other_file(played, command, tmp_path, name):
    log = shutil.copy(played, tmp_path)
    (tmp_path / "mine.csv").write_text("id,conversation\n")
    assert "Will not write" in command(log, "--csv", tmp_path / name, status=2)
    assert (tmp_path / "mine.csv").read_text() == "id,conversation\n"
    assert (tmp_path / "memory.db").read_bytes() == played.read_bytes()
