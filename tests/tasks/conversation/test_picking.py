"""Learners that see what the search found, and the rivals, in sweeps and in Conversation-v0."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from bearsword import Scheduler, run_sweep
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.config.reader import load_plan
from bearsword.scheduling.loop import compiled_run, python_run
from bearsword.scheduling.play import RESET
from bearsword.support.errors import UserError
from bearsword.tasks.registry import make_scenario
from tests.tasks.conversation.talks import APPEND, played, saved, scenario_of

RIVALS = [
    {"kind": "top-k", "depth": 14, "batch": 30},
    {"kind": "threshold", "score": 1, "recency": 0.3, "batch": "conversation"},
    {"kind": "first-turn", "depth": 3},
    {"kind": "full-context"},
]
SAME = ("evidence", "memory_tokens", "memory_cost", "write_calls")


def talk(day, *texts):
    messages = [text if isinstance(text, dict) else {"text": text} for text in texts]
    return {"user": "ann", "time": day, "messages": messages}


MOVES = [
    talk("2026-01-01", "I live in Leeds, in the city.", "Tea is good."),
    talk("2026-01-21", {"id": "york", "text": "I live in York."}),
    talk("2026-01-31", "Hello.", {"text": "Which city do I live in?", "evidence": "york"}),
]


def turns_of(run, scenario, keys, turns=400):
    spec = LearnerSpec.of(keys["kind"], **{key: value for key, value in keys.items() if key != "kind"})
    learner = spec.wrapped(scenario.shape, 3, scenario.features, scenario.host)
    (stretch,) = run(scenario.play(turns=turns), learner if run is compiled_run else learner.plainest(), 3, turns)
    return stretch.turns


def swept(folder, bandits, scenario=None, **keys):
    scenarios = {"base": "returning", **(scenario or {})}
    return run_sweep(out=folder / "out", scenarios=scenarios, bandits=bandits, seeds=1, scores=False, **keys).runs


@pytest.mark.parametrize("keys", RIVALS, ids=lambda keys: keys["kind"])
def test_both_loops_and_a_scheduler_agree(keys):
    scenario = make_scenario("returning")
    compiled, python = (turns_of(run, scenario, keys) for run in (compiled_run, python_run))
    for name in ("reward", "arm", "info"):
        assert np.array_equal(compiled[name], python[name])
    play, observation, talks = scenario.play(turns=400), np.empty(len(scenario.features), np.float32), 0
    scheduler = Scheduler(learner=keys, one_search=True)
    play.start(3)
    play.advance(RESET, observation)
    for arm in compiled["arm"].tolist():
        assert scheduler.decide(talks, play.text, may_delay=True).arm == arm
        if play.advance(arm, observation)[1]:
            talks += 1
            play.advance(RESET, observation)


@pytest.mark.parametrize("name", ["returning", "conversation"])
def test_picking_the_top_ten_is_each_turn(name):
    ours, theirs = (turns_of(compiled_run, make_scenario(name), {"kind": kind}) for kind in ("top-k", "each-turn"))
    assert np.array_equal(ours["info"], theirs["info"]) and ours["info"].any()


@pytest.mark.parametrize("search", [pytest.param("words", marks=pytest.mark.slow), "meaning", "both"])
def test_a_mock_run_shows_the_notes_that_the_simulation_does(tmp_path, search):
    scenario = {"search": search, "charge_context": True} | ({} if search == "words" else {"embedder": "hashed"})
    bandits = [{"kind": "threshold", "relative": 0.6, "recency": 0.2}]
    if search == "words":
        gate = {"kind": "examples.embedding_gate:EmbeddingGate", "embedder": "hashed"}
        bandits += ["full-context", {"kind": "keywords", "words": "my"}, gate]
    mock = {"model": "mock"} | ({} if search == "words" else {"embedder": "hashed"})
    runs = swept(tmp_path, bandits, scenario, agent=["scripted", mock], turns=150)
    rows = sorted((row["bandit"], *(row[name] for name in SAME)) for row in runs if row["status"] == "ok")
    assert len(rows) == 2 * len(bandits) and rows[::2] == rows[1::2]


@pytest.mark.parametrize(("keys", "ages"), [({}, (30, 10)), ({"time": "one spring"}, (2, 1))])
def test_candidates_have_their_scores_lengths_and_ages(tmp_path, keys, ages):
    play = make_scenario("returning", data=str(saved(tmp_path, *(one | keys for one in MOVES)))).play()
    observation = np.empty(play.width, np.float32)
    play.start(0)
    for arm in (RESET, APPEND, APPEND, RESET, APPEND, RESET, APPEND):
        play.advance(arm, observation)
    leeds, york = play.candidates()
    assert (leeds.text, york.text, york.rank) == ("I live in Leeds, in the city.", "I live in York.", 1)
    assert (leeds.age, york.age) == pytest.approx(ages, abs=0.01)
    assert leeds.score > york.score > 0 and leeds.tokens > york.tokens


def test_only_a_preference_for_newer_notes_finds_the_fact_that_changed(tmp_path):
    bandits = {"kind": "threshold", "depth": 1, "recency": [0, 2]}
    assert [row["evidence"] for row in swept(tmp_path, bandits, {"data": str(saved(tmp_path, *MOVES))})] == [0, 1]


def test_full_context_pays_in_full_once_in_a_conversation(tmp_path):
    def tokens(discount):
        scenario = make_scenario("returning", data=str(saved(tmp_path, *MOVES)), cache_discount=discount)
        info = turns_of(compiled_run, scenario, {"kind": "full-context", "batch": "conversation"}, 5)["info"]
        assert scenario.turn_cells(info)["evidence"][-1] == 1
        return scenario.turn_cells(info)["memory_tokens"].tolist()

    *_, earlier, first, second = tokens(0)
    assert first == second > earlier > 0
    assert tokens(0.9)[-3:] == [earlier, first, first - round(0.9 * first)]


@pytest.mark.parametrize(("context", "expected"), [(9, [0, 5, 10, 15]), (2, [0, 5, 10, 10]), (1, [0, 0, 0, 0])])
def test_a_context_is_cached_until_it_slides(tmp_path, context, expected):
    questions = [{"text": "So?", "answer": "x", "evidence": "3", "after": "3"}]
    conversation = {"messages": [{"id": str(at), "text": "x" * 40} for at in range(4)], "questions": questions}
    scenario = scenario_of(tmp_path, conversation, context=context, charge_context=True, cache_discount=0.5)
    assert [turn["memory_tokens"] for turn in played(scenario.play(), [0] * 4)] == expected


def test_a_discount_is_refused_where_nothing_is_cached():
    scenario = {"base": "returning", "cache_discount": 0.5}
    with pytest.raises(UserError, match="cache_discount has no effect"):
        load_plan(scenarios=scenario, bandits="each-turn")
    assert load_plan(scenarios=scenario, bandits=["each-turn", "full-context"]).groups
    assert load_plan(scenarios=scenario | {"charge_context": True}, bandits="each-turn").groups


def test_a_rival_needs_a_task_that_searches(tmp_path):
    with pytest.raises(UserError, match="threshold needs a task in which a read is one search"):
        run_sweep(out=tmp_path, scenarios="classic", bandits="threshold")
    with pytest.raises(UserError, match="candidates=True needs a task"):
        gymnasium.make("BearSword/Memory-v0", candidates=True)


@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_the_environment_offers_candidates_and_text():
    plain, picking = (gymnasium.make("BearSword/Conversation-v0", scenario="returning", candidates=on) for on in (0, 1))
    check_env(picking.unwrapped, skip_render_check=True)
    (features, told), (seen, info), notes = plain.reset(seed=1), picking.reset(seed=1), 0
    for _ in range(300):
        assert told["text"] == info["text"] == plain.unwrapped.play.text
        assert np.array_equal(features, seen["features"]) and seen in picking.observation_space
        assert seen["candidates"][:, 0].sum() == len(info["candidates"])
        notes += len(info["candidates"])
        features, reward, ended, _, told = plain.step(7)
        seen, same_reward, *_, info = picking.step([1, *[1] * 5, *[0] * 25])
        assert reward == same_reward
        if ended:
            (features, told), (seen, info) = plain.reset(), picking.reset()
    assert notes > 300
    for action in (7, [3] + [0] * 30, [0.5] * 31):
        with pytest.raises(ValueError, match="An action is a write"):
            picking.step(action)
    vector = gymnasium.make_vec("BearSword/Conversation-v0", 2, candidates=True)
    vector.reset(seed=0)
    assert vector.step(vector.action_space.sample())[0]["candidates"].shape == (2, 30, 4)
