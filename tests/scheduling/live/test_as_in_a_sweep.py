"""What users measure is what they deploy: a Scheduler that is fed a sweep's turns makes that sweep's decisions."""

from random import Random

import pandas as pd
import pytest

from bearsword import Scheduler, run_sweep
from bearsword.tasks.conversation.scenario import ConversationScenario
from bearsword.tasks.conversation.suite import SUITE
from benchmarks.live_host import Assistant, settings_of

TURNS = 900  # Well past the safe start.
PRICES = {"context": 6, "op_cost": 0.03, "summary_cost": 0.1}
AS_SWEPT = {**PRICES, "lossy_writes": True}


class Shop:
    """Customers name a drink, and later ask for the usual."""

    features = {"regular": 0}  # noqa: RUF012

    def __init__(self, seed):
        self.random, self.written = Random(seed), 0

    def reset(self):
        self.turn, self.notes = 0, {}
        return self.next_text()

    def next_text(self):
        self.customer, self.asks = self.random.randrange(4), self.random.random() < 0.4
        self.features = {"regular": self.customer in self.notes, **({"rush": 0.3} if self.turn > 20 else {})}
        return f"The usual for {self.customer}?" if self.asks else f"I am {self.customer}, and I like tea."

    def step(self, reads, write):
        self.read = [self.notes[self.customer]] if reads and self.customer in self.notes else []
        self.wrote = [f"note {self.written + part}" for part in range(write)]
        if write and not self.asks:
            self.notes[self.customer] = self.wrote[0]
        reward, self.turn, self.written = self.asks * len(self.read), self.turn + 1, self.written + write
        return self.next_text() if self.turn < 30 else None, reward


def swept(folder, scenario, learner):
    """The arms of seed 1."""
    run_sweep(
        out=folder, scenarios=scenario, bandits=learner, seeds=2, turns=TURNS, scores=False, turns_csv=True, workers=1
    )
    turns = pd.read_csv(folder / "turns.csv")
    return turns[turns["seed"] == 1]["arm"].tolist()


def deployed(scheduler):
    shop, arms, text = Shop(1), [], None
    for _ in range(TURNS):
        text = shop.reset() if text is None else text
        decision = scheduler.decide("shop", text, shop.features)
        text, reward = shop.step(decision.reads, decision.write)
        scheduler.done(decision.id, shop.read, shop.wrote)
        scheduler.reward(decision.id, reward)
        if text is None:
            scheduler.end("shop")
        arms.append(decision.arm)
    return arms


SLOW = ["flush", "periods", "exp3", "memcon", "history-credit", "lin-thompson", {"kind": "thompson", "hold": 4}]


@pytest.mark.parametrize("learner", ["default", *(pytest.param(one, marks=pytest.mark.slow) for one in SLOW)], ids=str)
@pytest.mark.parametrize("anywhere", ["in_memory", "on_file"], indirect=True)
def test_on_a_users_task(learner, tmp_path, anywhere):
    arms = swept(tmp_path / "sweep", {"name": "shop", "task": Shop, **PRICES}, learner)
    assert deployed(anywhere(learner, seed=1, features=["regular"], **AS_SWEPT)) == arms
    assert len(set(arms)) > 1


@pytest.mark.parametrize("frozen", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_with_a_trained_learner_whose_file_is_then_lost(frozen, tmp_path, on_file):
    trainer = Scheduler(features=["regular"], **AS_SWEPT)
    deployed(trainer)
    trainer.save(tmp_path / "trained.json")
    learner = {"warm_start": str(tmp_path / "trained.json"), "frozen": frozen}
    arms = swept(tmp_path / "sweep", {"name": "shop", "task": Shop, **PRICES}, learner)
    on_file(learner, seed=1, **AS_SWEPT).close()
    (tmp_path / "trained.json").unlink()
    assert deployed(on_file()) == arms != deployed(Scheduler(seed=1, features=["regular"], **AS_SWEPT))


@pytest.mark.parametrize("learner", ["default", pytest.param("question-mark", marks=pytest.mark.slow)])
def test_on_conversations(learner, tmp_path):
    scenario, arms = ConversationScenario.of(SUITE["dear-summaries"]), []
    scheduler, assistant = Scheduler(None, learner, seed=1, **settings_of(scenario)), Assistant(scenario, 1, TURNS)
    for _ in range(TURNS):
        turn = assistant.take_turn(scheduler)
        scheduler.reward(turn.id, turn.success)
        if turn.ended:
            scheduler.end(assistant.name)
        arms.append(turn.arm)
    assert arms == swept(tmp_path, "dear-summaries", learner) and len(set(arms)) > 2
