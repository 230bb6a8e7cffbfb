import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import run_sweep
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.report.page import write_report
from bearsword.support.errors import UserError
from bearsword.tasks.conversation import suite
from bearsword.tasks.conversation.corpus import note_of, tokens_of
from bearsword.tasks.conversation.data import TURNS, load
from bearsword.tasks.registry import make_scenario
from tests.experiments.test_loop import assert_same_run
from tests.tasks.conversation.talks import APPEND, HOME, NOTHING, SEARCH, SUMMARY, played, saved, scenario_of


@pytest.mark.parametrize(
    ("context", "arms", "success"),
    [
        (4, [NOTHING] * 5, 1),
        (3, [NOTHING] * 5, 0),
        (1, [APPEND, NOTHING, NOTHING, NOTHING, SEARCH], 1),
        (1, [APPEND, NOTHING, NOTHING, NOTHING, NOTHING], 0),
        (1, [APPEND, NOTHING, NOTHING, SEARCH, NOTHING], 0),  # Notes last for one turn.
        (1, [NOTHING, APPEND, APPEND, APPEND, 3 * SEARCH], 0),
        (2, [NOTHING, SUMMARY, NOTHING, NOTHING, SEARCH], 1),
        (2, [NOTHING, NOTHING, SUMMARY, NOTHING, 3 * SEARCH], 0),  # The message had left the context.
    ],
)
def test_a_question_needs_its_evidence_in_the_prompt(tmp_path, context, arms, success):
    turns = played(scenario_of(tmp_path, context=context).play(), arms)
    assert [turn["success"] for turn in turns] == [0, 0, 0, 0, success]
    assert [turn["ended"] for turn in turns] == [False] * 4 + [True]


def test_half_of_the_evidence_earns_half(tmp_path):
    both = HOME | {"questions": [HOME["questions"][0] | {"evidence": ["home", "last"]}]}
    assert played(scenario_of(tmp_path, both, context=1).play(), [NOTHING] * 5)[-1]["success"] == 0.5


def test_each_step_and_each_token_is_charged(tmp_path):
    prices = {"read_cost": 0.01, "append_cost": 0.1, "summary_cost": 0.3, "token_cost": 2}
    turns = played(scenario_of(tmp_path, context=1, **prices).play(), [APPEND, NOTHING, SUMMARY, NOTHING, 3 * SEARCH])
    tokens = tokens_of("user", "I moved to Leeds.")
    assert [turn["reward"] for turn in turns] == pytest.approx([-0.1, 0, -0.3, 0, 1 - 0.01 - 2 * tokens / 1000])
    assert turns[-1]["memory_tokens"] == tokens


def test_a_fact_is_saved_once_and_a_question_never(tmp_path):
    twice = HOME | {"questions": [HOME["questions"][0] | {"after": after} for after in ("rain", "last")]}
    turns = played(scenario_of(tmp_path, twice).play(), [SUMMARY, SUMMARY, SUMMARY, APPEND, SUMMARY, 3 * SEARCH])
    assert turns[-1]["memory_tokens"] == tokens_of("Fact", "The user moved to Leeds.")


def test_traits_bend_success(tmp_path):
    crowded = HOME | {"questions": [HOME["questions"][0] | {"text": "I moved, and my cat too. Where?"}]}
    traits = {"with_evidence": 0.9, "without_evidence": 0.1, "note_harm": 0.25}
    play = scenario_of(tmp_path, crowded, context=1, **traits).play()
    assert played(play, [NOTHING] * 5)[-1]["success"] == pytest.approx(0.1)
    assert played(play, [APPEND, APPEND, NOTHING, NOTHING, SEARCH])[-1]["success"] == pytest.approx(0.1 + 0.8 * 0.75)


@settings(max_examples=25)
@given(st.integers(0, 2**40))
def test_every_question_is_asked_once_and_after_its_evidence(tmp_path_factory, seed):
    messages = [{"id": str(number), "text": f"Message {number}"} for number in range(9)]
    questions = [{"text": f"About {number}", "answer": "x", "evidence": str(number)} for number in (0, 4, 4, 8)]
    questions[2]["text"] += " again"
    talk = {"messages": messages, "questions": questions}
    turns = played(scenario_of(tmp_path_factory.mktemp("talk"), talk, context=9).play(), [NOTHING] * 13, seed)
    assert sum(turn["question"] for turn in turns) == sum(turn["success"] for turn in turns) == 4
    assert turns[-1]["ended"]


def test_summaries_lose_their_share_of_facts(tmp_path):
    keys = {"task": "conversation", "context": 10, "summary_loss": [0, 0.5, 1]}
    rows = run_sweep(out=tmp_path, scenarios=keys, bandits="flush", seeds=1, turns=20_000, scores=False, workers=1).runs
    kept, half, lost = (row["success"] for row in rows)
    assert kept > lost + 0.4 and half == pytest.approx((kept + lost) / 2, abs=0.04)


@pytest.mark.parametrize("context", [1, 2, 7])
def test_flush_saves_every_message_before_it_is_forgotten(tmp_path, context):
    messages = [{"id": str(number), "text": f"thing{number}"} for number in range(40)]
    questions = [{"text": f"thing{number}?", "answer": "x", "evidence": str(number)} for number in range(40)]
    data = saved(tmp_path, {"messages": messages, "questions": questions})
    keys = {"task": "conversation", "data": str(data), "context": context, "summary_loss": 0}
    rows = run_sweep(out=tmp_path / "out", scenarios=keys, bandits="flush", seeds=5, scores=False, workers=1).runs
    assert all(row["success"] == 1 and row["writes"] <= 80 / context for row in rows)


@pytest.mark.parametrize(
    ("kind", "keys"),
    [("ucb1", {}), ("linucb", {}), ("flush", {}), ("question-mark", {}), ("thompson", {"arm_set": "rules", "hold": 9})],
)
def test_the_compiled_run_is_the_python_one(kind, keys):
    assert_same_run(make_scenario("conversation"), LearnerSpec.of(kind, **keys), 4 * TURNS)


def test_a_longer_run_begins_as_a_shorter_one():
    scenario, arms = make_scenario("conversation"), [SEARCH + APPEND] * 50
    assert played(scenario.play(turns=50), arms) == played(scenario.play(turns=200 * TURNS), arms)


def test_a_run_on_a_file_is_one_pass(tmp_path):
    data = saved(tmp_path, HOME | {"id": "a"}, HOME | {"id": "b", "messages": HOME["messages"][::3], "facts": []})
    keys = {"task": "conversation", "data": str(data)}
    (row,) = run_sweep(out=tmp_path / "out", scenarios=keys, bandits="each-turn", seeds=1, scores=False, workers=1).runs
    assert (row["turns"], row["questions"]) == (8, 2)


def test_changed_data_is_played_again_and_moved_data_is_not(tmp_path):
    def identity(folder, conversation):
        folder.mkdir()
        scenario = scenario_of(folder, conversation)
        return scenario.deciding(scenario.resolved(), simulated=True), scenario.inputs()

    first, moved = identity(tmp_path / "a", HOME), identity(tmp_path / "b", HOME)
    assert first == moved != identity(tmp_path / "c", HOME | {"facts": []})


def test_the_environment_passes_gymnasiums_checks(tmp_path):
    env = gym.make("BearSword/Conversation-v0", data=saved(tmp_path, HOME), context=1)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    marks = [env.step(APPEND)[0][env.unwrapped.feature_names.index("question_mark")] for _ in range(4)]
    _, reward, ended, cut_off, info = env.step(SEARCH)
    assert marks == [0, 0, 0, 1] and (ended, cut_off, info["success"]) == (True, False, 1) and 0.9 < reward < 1


def test_vector_environments_are_the_single_ones():
    vector, single = gym.make_vec("BearSword/Conversation-v0", 2), gym.make("BearSword/Conversation-v0")
    vector.reset(seed=3), single.reset(seed=4)
    for arm in [4, 8, 0, 11] * 10:
        (observations, rewards, *_), (observation, reward, *_) = vector.step(np.array([0, arm])), single.step(arm)
        assert rewards[1] == reward and (observations[1] == observation).all()


@pytest.mark.parametrize(
    ("keys", "error"),
    [({"data": "nowhere.jsonl"}, "nowhere.jsonl"), ({"search": "vibes"}, "search"), ({"contxt": 3}, "context")],
)
def test_a_bad_key_is_named(tmp_path, keys, error):
    with pytest.raises(UserError, match=error):
        run_sweep(out=tmp_path, scenarios={"task": "conversation", **keys}, bandits="flush")


def mean_tokens(dataset):
    return np.mean([tokens_of(*note_of(message)) for talk in dataset.conversations for message in talk.messages])


def test_prices_rest_on_the_real_length_of_generated_messages():
    assert round(mean_tokens(load(None, count=20)), -1) == suite.GENERATED_TOKENS


def test_prices_rest_on_the_real_length_of_public_messages(public):
    lengths = [round(mean_tokens(load(public / name)), -1) for name in ("locomo/locomo10.json", "prefeval")]
    assert lengths == [suite.LOCOMO_TOKENS, suite.PREFEVAL_TOKENS]


@pytest.mark.slow
def test_the_told_rule_is_a_ceiling_and_the_report_has_the_frontier(tmp_path):
    learners = ["each-turn", "flush", "question-mark", {"kind": "fixed", "arm": 0, "name": "none"}]
    scenarios = ["conversation", "not-worth-it"]
    result = run_sweep(out=tmp_path, scenarios=scenarios, bandits=learners, seeds=3, turns=3000, workers=1)
    references = pd.read_csv(tmp_path / "references.csv")
    references = references[references["scenario"] == "conversation"].set_index("reference")
    assert references["reward"].idxmax() == "told" and references["best"].idxmax() == "rule"
    write_report(tmp_path)
    assert len(list(tmp_path.glob("figures/*-frontier.png"))) == 2
    best = {
        name: max((row for row in result.summary if row["scenario"] == name), key=lambda row: row["mean_reward"])
        for name in scenarios
    }
    assert [best[name]["bandit"] for name in scenarios] == ["flush", "none"]
