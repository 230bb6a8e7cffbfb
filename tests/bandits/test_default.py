"""`default` on tasks that it was not built around."""

import csv
import gzip
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bearsword
from bearsword import bandits, run_sweep
from bearsword.bandits.default import experience, plans
from bearsword.bandits.default.hyperparameters import HYPERPARAMETERS
from bearsword.bandits.default.learner import DECISION
from bearsword.bandits.features import USUAL_FEATURES
from bearsword.bandits.informed import Outcome, Turn
from bearsword.bandits.saved import snapshot
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.report.page import write_report
from bearsword.scheduling.loop import python_run, run
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.support.errors import UserError
from bearsword.tasks.registry import make_scenario
from benchmarks.own_tasks import AtTheEnd, Junction, Late, Marked, Mended, Silent, lagging, rescaled, with_stray
from examples.cafe_task import Cafe

STORED = Path(__file__).parents[1] / "stored"
SAFE_TURNS = HYPERPARAMETERS["safe_rewards"]


def played(scenario, turns, kind="default", seed=0, loop=None, **keys):
    learner = LearnerSpec.of(kind, **keys).wrapped(scenario.shape, seed, scenario.features, scenario.host)
    play = scenario.play(turns=turns)
    stretches = loop(play, learner.plainest(), seed, turns) if loop else run(play, learner, seed, turns)
    return np.concatenate([stretch.turns for stretch in stretches]), learner.plainest()


def success(turns):
    return turns["info"][:, 1].sum() / turns["info"][:, 0].sum()


def test_it_finds_the_words_that_mark_a_read_and_names_them():
    turns, learner = played(make_scenario(task=Marked), 3000)
    assert 0.2 < (turns["reads"][-600:] > 0).mean() < 0.35
    said = bearsword.explain(learner, [" ".join(Marked.MARKS), " ".join(Marked.OTHERS[:50])])
    likelier = next(sentence for sentence in said.split(". ") if "likelier" in sentence)
    assert all(f"“{word}”" in likelier for word in Marked.MARKS)


class Asking:
    """Only a question needs a read."""

    def __init__(self, seed):
        self.random = Random(seed)

    def reset(self):
        self.turn = 0
        return self.next()

    def next(self):
        self.needs = self.random.random() < 0.3
        return "so" + "?" * self.needs

    def step(self, reads, write):
        self.turn, reward = self.turn + 1, float(not self.needs or reads > 0)
        return (self.next() if self.turn < 40 else None), reward


class Flagged(Asking):
    """Only a feature that it did not declare marks the need."""

    def next(self):
        super().next()
        self.features = {"calm": 0.5, "stuck": self.needs}
        return "so"


@pytest.mark.parametrize(("task", "named"), [(Asking, "a question mark at the end"), (Flagged, "stuck near 1")])
def test_it_names_only_features_that_the_task_has(task, named, tmp_path):
    keys = {"task": task, "read_cost": 0.15, "append_cost": 0}
    result = run_sweep(out=tmp_path, scenarios=[keys], bandits="default", seeds=1, turns=2000, scores=False, workers=1)
    (said,) = (row["learned"] for row in result.runs)
    assert f"A read is likelier with {named}" in said and "own_" not in said
    assert "own_" not in bearsword.explain(played(make_scenario(**keys), 2000)[1])


def test_it_claims_no_gain_in_a_run_that_lost_to_no_memory():
    scenario = make_scenario("distracting")
    (ours, learner), (none, _) = (played(scenario, 300, kind, seed=1) for kind in ("default", "fixed"))
    assert ours["reward"].mean() < none["reward"].mean()
    assert "more than" not in bearsword.explain(learner)


@pytest.mark.parametrize("task", [Cafe, Silent, Late, AtTheEnd, Mended])
def test_it_keeps_most_of_what_memory_earns_however_the_rewards_come(task):
    scenario = make_scenario(task=task)
    ours, flush, none = (
        played(scenario, 8000, kind)[0]["reward"][-2000:].mean() for kind in ("default", "flush", "fixed")
    )
    assert ours - none > 0.6 * (flush - none) > 0.1


@pytest.mark.parametrize(
    ("task", "lag"),
    [(Junction, 1), *(pytest.param(*one, marks=pytest.mark.slow) for one in ((Marked, 1), (Cafe, 8)))],
)
def test_it_gets_most_of_a_rules_gain_where_rewards_lag_their_reads(task, lag):
    scenario = make_scenario(task=lagging(task, lag), context=4, op_cost=0.005)
    ours, flush, none = (
        np.mean([played(scenario, 4000, kind, seed)[0]["reward"] for seed in range(3)])
        for kind in ("default", "flush", "fixed")
    )
    assert ours - none > 0.7 * (flush - none) > 0.01


@pytest.mark.parametrize(("name", "turns"), [("large", 3000), ("conversation", 1500)])
def test_it_plays_the_same_arms_whatever_the_units_of_rewards_and_prices(name, turns):
    def arms(offset, scale):
        costs = [scale * cost for cost in scenario.host.costs]
        learner = bandits.make("default", features=scenario.features, costs=costs)
        update, learner.is_informed = learner.update, False  # So that the loop calls `select` and `update`.
        learner.update = lambda arm, reward: update(arm, offset + scale * reward)
        return np.concatenate([one.turns["arm"] for one in python_run(scenario.play(turns=turns), learner, 0, turns)])

    scenario = make_scenario(name, **{"token_cost": 0} if name == "conversation" else {})
    plain = arms(0, 1)
    assert len(set(plain)) > 3 and (plain == arms(1, 4)).all() and (plain == arms(-5, 1 / 128)).all()


@pytest.mark.parametrize("task", [with_stray(Cafe, 0), with_stray(Cafe, 700), rescaled(Cafe, 1, 4)])
def test_neither_a_stray_reward_nor_stars_spoil_it(task):
    arms = played(make_scenario(task=task), 2000)[0]["arm"]
    assert 0.3 < (arms[-1000:] >= 3).mean() < 0.7 and (arms[-1000:] % 3 > 0).mean() > 0.2


@pytest.mark.parametrize("at_the_end", [False, True])
def test_one_stray_reward_changes_nothing_in_a_scheduler(at_the_end):
    def reads(stray):
        scheduler, made = bearsword.Scheduler(op_cost=0.05), []
        for turn in range(1200):
            decision = scheduler.decide(turn // 10, ("The usual.", "Hello.", "Nice day.")[turn % 3])
            earned = 1 + 4 * (turn % 3 == 0 and decision.reads > 0)
            scheduler.reward(decision.id, stray if turn == 601 and not at_the_end else earned)
            if turn == 609:
                scheduler.end(60, stray if at_the_end else 1)
            made.append(decision.reads > 0)
        return made

    assert (made := reads(-100)) == reads(1) and np.mean(made[-300::3]) > 0.95 and np.mean(made[-299::3]) < 0.2


def test_a_plan_lasts_as_long_as_its_notes_and_so_is_paid_for_its_writes():
    scenario = make_scenario("large", visits=5, keep_notes=True)
    ours = np.mean([played(scenario, 20_000, seed=seed)[0]["reward"] for seed in range(8)])
    assert ours > 0.158 + 0.8 * (0.585 - 0.158)  # Between uniform and best known.
    learner, plans_seen = bandits.make("default"), []
    for episode in range(120):
        context = np.zeros(len(USUAL_FEATURES))
        context[2:4] = (episode % 4 > 0) / 32, 0.25
        for turn in range(20):
            arm = learner.select(context)
            learner.update(arm, turn % 2 - (episode // 4) % 3)
        plans_seen.append(int(learner.episode["plan"]))
        learner.end_episode()
    assert len(set(plans_seen)) > 2 and not np.ptp(np.reshape(plans_seen, (-1, 4)), axis=1).any()


def test_on_conversations_it_has_each_turns_success_for_half_the_cost_and_starts_safely():
    scenario = make_scenario("conversation", half="report")
    ours, theirs = (played(scenario, 8000, kind)[0] for kind in ("default", "each-turn"))
    assert success(ours) > 0.9 * success(theirs) and ours["info"][:, 4].sum() < 0.6 * theirs["info"][:, 4].sum()
    assert success(ours[:SAFE_TURNS]) > 0.9 * success(theirs[:SAFE_TURNS])


def test_no_run_stops_reading_on_questions_that_sometimes_go_well_unread():
    scenario = make_scenario("conversation", with_evidence=0.87, without_evidence=0.02)
    for seed in range(40):
        last = played(scenario, 10_000, seed=seed)[0][-2000:]
        assert (last["reads"][last["info"][:, 0] > 0] > 0).mean() > 0.8, seed


def test_a_conversation_that_began_in_the_safe_start_ends_in_it():
    turns = played(make_scenario("conversation"), 1000)[0]
    end = np.flatnonzero(turns["ended"])[2] + 1
    assert end > SAFE_TURNS + 50
    assert (turns["arm"][:end] % 3 == 1).all() and not (turns["arm"][end:] % 3 == 1).all()


def test_it_gives_up_memory_that_is_not_worth_its_price():
    turns, learner = played(make_scenario("not-worth-it"), 5000)
    assert (turns["arm"][-1000:] > 0).mean() < 0.05
    assert bearsword.explain(learner).startswith("It uses no memory")


def test_credit_goes_to_the_appends_that_reads_brought_back():
    class Facts:
        """One message in five is a fact. A question recalls one, behind a note that is no use."""

        def __init__(self, seed):
            self.random = Random(seed)

        def reset(self):
            self.turn, self.facts, self.chatter = 0, [], []
            return self.next()

        def next(self):
            self.kind = self.random.choices(["note this", "lovely weather", "what was it"], [1, 4, 2])[0]
            return self.kind

        def step(self, reads, write):
            self.turn += 1
            self.wrote = [self.turn] * (write == 1)
            self.read = self.random.sample(self.chatter, min(len(self.chatter), 1)) + self.facts[-1:]
            reward = float(self.kind == "what was it" and reads > 0 and bool(self.facts))
            if write == 1 and self.kind == "note this":
                self.facts, self.chatter = [*self.facts, self.turn], self.chatter
            elif write == 1 and self.random.random() < 0.05:
                self.chatter.append(self.turn)
            return (self.next() if self.turn < 40 else None), reward

    turns, learner = played(make_scenario(task=Facts, append_cost=0.1, summary_cost=100), 4000)
    assert turns["writes"][-1000:].mean() < 0.5 and turns["reward"][-1000:].mean() > 0.15
    assert "An append is likelier with the opening “note”" in bearsword.explain(
        learner, ["note this", "lovely weather"]
    )


@pytest.mark.parametrize("name", ["conversation", "large"])
def test_the_compiled_loop_tells_it_what_the_python_one_does(name):
    (compiled, one), (python, other) = (played(make_scenario(name), 1500, loop=loop) for loop in (None, python_run))
    assert compiled["arm"].tolist() == python["arm"].tolist()
    assert snapshot(one).parts == snapshot(other).parts


@pytest.mark.parametrize("delay", [40, 3000])
def test_rewards_count_for_their_own_plans_whenever_they_come(delay):
    learner, random, waiting, paid = bandits.make("default"), np.random.default_rng(0), [], {}
    learner.state["range"], learner.state["differences"] = (0, 99), 9
    for turn in range(delay):
        context = np.append([1, 1, 0.1, 0.25, 1, 0, 1, 0, 0, 0, 0, 0, 0], turn / delay)
        arm = learner.select(context)
        plan = int(learner.episode["plan"])
        waiting.append((arm, 1.0 + plan, context))
        paid[plan] = 1.0 + plan
        if turn % 10 == 9:  # As if another conversation began, under a new plan.
            learner.pending()
            learner.state["episode"]["plan"] = random.integers(3)
    for index in random.permutation(delay):
        learner.state["block_length"] = 0  # So that the range stays.
        learner.update(*waiting[index])
    turns, rewards = (learner.state[name][0, list(paid)] for name in ("plan_turns", "plan_rewards"))
    assert len(paid) > 1 and rewards / turns == pytest.approx(list(paid.values()))


def test_a_frozen_copy_decides_alike_in_every_conversation_and_learns_nothing(tmp_path):
    scenario = make_scenario("conversation")
    bandits.save(played(scenario, 6000)[1], path := tmp_path / "trained.json")
    first, frozen = played(scenario, 1000, None, seed=1, warm_start=path, frozen=True)
    assert 0.1 < (first["reads"] > 0).mean() < 0.9
    assert np.array_equal(frozen.state["weights"], bandits.load(path).state["weights"])


def test_the_report_says_what_it_learned(tmp_path):
    result = run_sweep(
        out=tmp_path, scenarios="large", bandits=["default", "uniform"], seeds=3, turns=1000, scores=False
    )
    with (tmp_path / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        said = {row["bandit"]: row["learned"] for row in csv.DictReader(file)}
    assert said["default"].startswith("It ") and not said["uniform"]
    assert "What default learned" in write_report(result.folder).read_text(encoding="utf-8")


def test_other_learners_have_nothing_to_say():
    with pytest.raises(UserError, match="Only `default`"):
        bearsword.explain(bandits.make("ucb1"))


@pytest.mark.parametrize("costs", [[0.1], [-1] * 12, [float("nan")] * 12, "dear", 3])
def test_bad_costs_are_refused(costs):
    with pytest.raises(ValueError, match="12 prices"):
        bandits.make("default", costs=costs)


def test_the_table_of_experience_has_three_columns_for_each_plan():
    assert experience.TABLE.shape[1] == 5 + 3 * len(plans.LASTING_READS)


def test_a_saved_one_keeps_its_prices_even_if_they_are_nothing(tmp_path):
    bandits.save(bandits.make("default", costs=[0] * 12), tmp_path / "free.json")
    assert not bandits.load(tmp_path / "free.json").costs.any()


@pytest.mark.parametrize("field", ["plan", "arm", "hashed_count", "hashed"])
def test_a_damaged_record_is_refused(field):
    learner, (sound, damaged) = bandits.make("default"), np.zeros((2, 1), DECISION)
    damaged[field] = np.iinfo(damaged[field].dtype).max
    for record, recalled in ((damaged, sound), (sound, damaged)):
        with pytest.raises(ValueError, match="damaged"):
            learner.learn(record.tobytes(), Outcome(1.0, 1.0, 0.0, [recalled.tobytes()]))


def test_the_stored_samples_go_on_as_they_learned(tmp_path):
    for name in ("default-2.json", "scheduler-default-1.db"):
        (tmp_path / name).write_bytes(gzip.decompress((STORED / f"{name}.gz").read_bytes()))
    assert "“usual”" in bearsword.explain(tmp_path / "default-2.json", "The usual, please.")
    with bearsword.Scheduler(tmp_path / "scheduler-default-1.db", clock=lambda: 1001) as scheduler:
        assert scheduler.reward("fd70244f-10", 1.0)
        assert scheduler.decide("ann", "The usual, please.").write == 1
        scheduler.save(tmp_path / "saved.json")
    assert bandits.load(tmp_path / "saved.json").rewarded == 10


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([0, 1e-9, 1, 1e12]), st.sampled_from([0, 0.02, 1e6]), st.booleans())
def test_whatever_the_rewards_it_stays_finite_and_its_chances_sum_to_one(seed, scale, price, rare):
    random, learner = np.random.default_rng(seed), bandits.make("default", features=COMMON_FEATURES, costs=[price] * 12)
    learner.state["rewarded"], episode, records = SAFE_TURNS, b"", []
    for number, context in enumerate(random.integers(2, size=(300, len(COMMON_FEATURES))).astype(np.float32)):
        context[3], words = 1, random.integers(20, size=number % 48).astype(np.uint16)
        arm, record = learner.decide(turn := Turn(context, words=words, episode=episode))
        chances, episode = np.frombuffer(record, DECISION)["read_probabilities"][0], turn.episode
        assert chances.min() >= 0 and chances.sum() == pytest.approx(1) and chances[arm // 3] > 0
        reward = scale * random.normal() * (not rare or number % 50 == 0)
        learner.learn(record, Outcome(reward - price, reward, price, records[-10:]))
        records.append(record)
        if number % 30 == 29:
            learner.finish(episode, scale)
            episode = b""
    assert all(np.isfinite(learner.state[name]).all() for name in learner.kind.learned)
