from random import Random

import pytest

from bearsword.support.errors import UserError
from bearsword.workflows.chances import Chances
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.language import StepLearner
from tests.workflows.stage import Stage, mark

TWO_STEPS = f"steps: [{mark('useful', 'prob: learn')}, {{steps: [{mark('wasteful')}], prob: LEARN}}]"


def train(stage, pay, rounds):
    for _ in range(rounds):
        stage.marks.clear()
        stage.runner.reward(pay(stage.run().marks))
    return [probability for _, probability in stage.runner.learned()]


def test_a_useful_step_rises_and_a_wasteful_one_falls():
    noise = Random(0)
    stage = Stage(TWO_STEPS)
    useful, wasteful = train(stage, lambda marks: ("useful" in marks) - 0.3 * len(marks) + noise.gauss(0, 0.2), 600)
    assert useful > 0.7
    assert wasteful < 0.2
    assert [step.prob for step in parse_workflow(stage.runner.as_yaml()).steps] == [useful, wasteful]


@pytest.mark.parametrize(("rewards", "at_least"), [(100, 140), (300, 190)])
def test_it_does_so_on_most_of_200_seeds(rewards, at_least):
    def learns(seed):
        chances, noise, steps = Chances(StepLearner(), seed), Random(seed), parse_workflow(TWO_STEPS).steps
        for _ in range(rewards):
            useful, wasteful = map(chances.fires, steps)
            chances.reward(useful - 0.3 * (useful + wasteful) + noise.gauss(0, 0.2))
        return chances.probability(steps[0]) > 0.7 and chances.probability(steps[1]) < 0.2

    learned = sum(map(learns, range(1000, 1200)))
    print(f"After {rewards} rewards: {learned} of 200 seeds")
    assert learned >= at_least


def test_a_rate_between_never_and_always_can_win():
    stage = Stage(f"learner: {{rates: [0, 0.5, 1]}}\nsteps: [{mark('try', 'prob: learn, times: 4')}]")
    assert train(stage, lambda marks: -abs(len(marks) - 2), 200) == [pytest.approx(0.5, abs=0.1)]


def test_holding_a_rate_credits_a_step_that_pays_later():
    earlier = [0]

    def pay(marks):
        earlier.append(len(marks))
        return earlier[-2] - 0.3 * len(marks)

    step = f"steps: [{mark('write', 'prob: learn')}]"
    assert train(Stage(f"learner: {{hold: 10}}\n{step}"), pay, 600)[0] > 0.7


def test_the_workflow_can_state_its_own_reward():
    text = "reward: 0 - subwork_done\nsteps: [{tool: subwork_done, prob: learn}]"
    assert Stage(text).run(100).runner.learned()[0][1] < 0.2


def test_a_step_that_is_never_reached_learns_nothing():
    stage = Stage(f"learner: {{rates: [0, 1]}}\nsteps: [{{if: false, steps: [{mark('a', 'prob: learn')}]}}]")
    assert train(stage, len, 20) == [0.5]


def test_a_reward_must_be_finite():
    with pytest.raises(UserError, match="finite"):
        Stage(TWO_STEPS).runner.reward(float("nan"))
