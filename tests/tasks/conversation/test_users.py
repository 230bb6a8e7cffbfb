"""The simulation of returning users."""

import re

import numpy as np
import pandas as pd
import pytest

from bearsword import run_sweep
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.fitting.fit import fit
from bearsword.scheduling.play import RESET
from bearsword.support.errors import UserError
from bearsword.tasks.conversation import library
from bearsword.tasks.conversation.data import returning_users
from bearsword.tasks.registry import make_scenario
from tests.agents.llm.loopback import Loopback, Say
from tests.experiments.test_idle import wrongly_judged
from tests.tasks.conversation.talks import APPEND, HOME, NOTHING, SEARCH, SUMMARY, saved

MOCK = {"model": "mock"}
MONDAY = {
    "user": "ann",
    "messages": [
        {"id": "ask", "text": "Which tyres?"},
        {"id": "advice", "role": "assistant", "text": "Winter tyres from Nokian."},
        {"id": "cat", "text": "My cat is Tux and my dog is Rex."},
        {"role": "assistant", "text": "Sweet."},
    ],
    "facts": [
        {"text": "Winter tyres were advised.", "evidence": "advice"},
        {"id": "tux", "text": "The cat: Tux.", "evidence": "cat"},
        {"text": "The dog: Rex.", "evidence": "cat"},
    ],
}
FRIDAY = {
    "user": "ann",
    "messages": [
        {"id": "order", "text": "Order winter ones.", "evidence": "advice"},
        {"role": "assistant", "text": "Nokian it is."},
        {"text": "Walk dog now.", "evidence": "tux", "category": "Implicit preference"},
    ],
}


def users(folder, *talks, **keys):
    return make_scenario(None, task="conversation", data=str(saved(folder, *talks or (MONDAY, FRIDAY))), **keys)


def walk(play, arms, seed=0):
    """A row for each turn, through as many conversations as it takes."""
    observation, rows = np.zeros(play.width, np.float32), []
    play.start(seed)
    for arm in arms:
        if not rows or rows[-1]["ended"]:
            play.advance(RESET, observation)
        text = play.text
        _, ended, _, _, _, info = play.advance(arm, observation)
        surcharge, ages = play.surcharge_and_ages()
        told = {"text": text, "reply": play.reply, "ended": ended, "ages": ages, "surcharge": surcharge}
        rows.append(play.info(info) | told)
    return pd.DataFrame(rows)


def stores(play):
    notes = play.state.notes
    return [notes.items[store["first"] :][: store["notes"]].tolist() for store in notes.stores]


def test_a_later_conversation_has_the_notes_and_not_the_context(tmp_path):
    play = users(tmp_path, replies="data").play()
    unread, read = walk(play, [APPEND] * 4), walk(play, [APPEND, NOTHING, SEARCH, NOTHING])
    assert unread["ended"].tolist() == [False, True] * 2 and unread["question"].tolist() == [0, 0, 1, 1]
    assert (unread["evidence"][2], read["evidence"][2], read["ages"][2]) == (0, 1, [2])
    assert read["reply"].tolist() == ["Winter tyres from Nokian.", "Sweet.", "Nokian it is.", ""]
    assert stores(play) == [[0, 1, 2, 3, 7, 8, 9]]


def test_a_named_fact_is_not_stood_in_for_by_its_sibling(tmp_path):
    by_notes = [walk(users(tmp_path, notes=notes).play(), [SEARCH] * 4).iloc[3] for notes in ("messages", "facts")]
    assert [(row["evidence"], row["implicit_evidence"], row["extra_notes"]) for row in by_notes] == [
        (1, 1, 0),
        (0, 0, 1),
    ]


def test_a_reply_that_gives_the_answer_is_evidence_for_later_turns(tmp_path):
    again = {"user": "ann", "messages": [{"text": "Is it settled? It is.", "evidence": "advice"}]}
    found = []
    for answer in ("Nokian", "Michelin"):
        friday = FRIDAY | {"messages": [FRIDAY["messages"][0] | {"answer": answer}, FRIDAY["messages"][1]]}
        found.append(walk(users(tmp_path, MONDAY, friday, again).play(), [SEARCH] * 4)["evidence"][3])
    assert found == [1, 0]


def test_users_interleave_by_the_seed_and_never_see_each_others_notes(tmp_path):
    talks = [
        {"user": user, "messages": [{"id": f"m{visit}", "text": f"{user} tea {visit}", "evidence": ["m0"][:visit]}]}
        for user in ("ann", "bo", "cy")
        for visit in range(3)
    ]
    play, orders = users(tmp_path, *talks, repeat_evidence=1, repeat_other=1).play(), set()
    for seed in range(6):
        rows = walk(play, [3 * SEARCH] * 9, seed)
        orders.add(tuple(rows["user"]))
        for turn, row in rows.iterrows():
            user, _, visit = row["text"].split()
            assert sorted(row["reply"].splitlines()) == [f"{user} tea {earlier}" for earlier in range(int(visit))]
            assert [rows["text"][turn - age] for age in row["ages"]] == row["reply"].splitlines()
    assert len(orders) == 6


def test_a_question_may_be_a_whole_conversation_and_is_never_saved(tmp_path):
    quiz = {"user": "ann", "messages": [], "questions": [{"text": "My cat?", "answer": "Tux", "evidence": "cat"}]}
    play = users(tmp_path, MONDAY, quiz).play()
    rows = walk(play, [SEARCH] * 3)
    assert (rows["text"][2], rows["evidence"][2], rows["write_calls"].tolist()) == ("My cat?", 1, [0, 1, 0])
    assert stores(play) == [[0, 1, 2, 3]]


def test_what_is_pending_is_written_and_charged_unless_writes_are_lossy(tmp_path):
    def run(arms, **keys):
        play = users(tmp_path, summary_cost=0.5, append_cost=0.1, **keys).play()
        rows = walk(play, arms)
        return (
            rows["write_calls"].tolist(),
            rows["memory_cost"].round(9).tolist(),
            stores(play)[0],
            rows["surcharge"].sum(),
        )

    assert run([NOTHING] * 2) == ([0, 1], [0, 0.5], [0, 1, 2, 3], 0.5)
    assert run([NOTHING, APPEND]) == ([0, 1], [0, 0.1], [0, 1, 2, 3], 0)
    assert run([NOTHING] * 2, context=1) == ([1, 1], [0.5, 0.5], [0, 1, 2, 3], 1)
    assert run([APPEND, NOTHING], lossy_writes=True) == ([1, 0], [0.1, 0], [0, 1], 0)
    assert run([NOTHING, SUMMARY], lossy_writes=True, context=1)[2] == [2, 3]
    assert run([NOTHING, SUMMARY], lossy_writes=True, context=1, notes="facts")[2] == [5, 6]


@pytest.mark.parametrize("notes", ["messages", "facts"])
@pytest.mark.parametrize("context", [2, 20])
def test_every_policy_ends_with_the_same_stores(notes, context):
    play = make_scenario("returning", notes=notes, context=context).play()
    turns = int(walk(play, [NOTHING] * 400)["ended"].to_numpy().nonzero()[0][-1]) + 1
    ends = []
    for arms in ([APPEND] * turns, [NOTHING] * turns, np.random.default_rng(0).choice(12, turns).tolist()):
        ends.append((walk(play, arms)["write_calls"].sum(), stores(play)))
    assert ends[0][1] == ends[1][1] == ends[2][1] and sum(map(len, ends[0][1])) > 100
    assert turns == ends[0][0] > ends[2][0] > ends[1][0]


def test_a_long_run_keeps_one_batch_of_stores_and_begins_as_a_short_one(monkeypatch):
    monkeypatch.setattr(library, "MOST_USERS", 2 * library.USERS_AT_ONCE)
    scenario = make_scenario("returning")
    short, long = scenario.play(turns=10), scenario.play(turns=10**9)
    assert scenario.run_length(10**9) == 10**9 and len(long.state.corpus.users) == 48
    assert len(long.state.notes.stores) == 24 and len(long.state.notes.items) < 0.7 * len(long.state.corpus.items)
    rows = walk(long, [3 * SEARCH] * 6000)
    pd.testing.assert_frame_equal(rows[:300], walk(short, [3 * SEARCH] * 300))
    # After a batch, and again when the users come round, each store starts empty.
    batches = (rows["user"] // 24).diff().fillna(0).abs().cumsum()
    assert batches.max() == 2 and not rows.groupby([batches, "user"]).head(1)["memory_tokens"].any()


def test_the_simulated_reply_repeats_notes_as_its_traits_say():
    rows = walk(
        make_scenario("returning", notes="facts", repeat_evidence=0.9, repeat_other=0.2).play(), [3 * SEARCH] * 2000
    )
    plain, implicit = (rows[(rows["evidence"] == 1) & (rows["implicit"] == kind)] for kind in (0, 1))
    assert plain["repeated_evidence"].mean() == pytest.approx(0.9, abs=0.05)
    assert implicit["repeated_evidence"].mean() < 0.45
    assert rows["repeated_other"].sum() / (rows["ages"].map(len) - rows["evidence"]).sum() == pytest.approx(
        0.2, abs=0.02
    )
    assert (rows["reply"].map(str.splitlines).map(len) == rows["repeated_evidence"] + rows["repeated_other"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"notes": "facts", "search": "both", "context": 3}, {"search": "meaning"}])
def test_the_mock_with_a_real_note_store_sees_what_the_simulated_assistant_does(tmp_path, keys):
    config = {"bandits": ["uniform", "default"], "seeds": 1, "turns": 500, "scores": False, "turns_csv": True}
    scenario = {"base": "returning", "reward_delay": 3, "reward_rate": 0.5} | keys
    scenario |= {"repeat_evidence": 0, "repeat_other": 0}  # Each would draw its own, and `default` learns from them.
    for name, agent in ("simulated", "scripted"), ("mock", MOCK):
        embedder = {"embedder": "hashed"} if agent == "scripted" and keys else {}
        assert not run_sweep(config, tmp_path / name, agent=agent, scenarios=scenario | embedder, workers=1).failures
    simulated, mock = (pd.read_csv(tmp_path / name / "turns.csv") for name in ("simulated", "mock"))
    same = ["arm", "user", "success", "evidence", "extra_notes", "memory_cost", "memory_tokens", "write_calls"]
    pd.testing.assert_frame_equal(simulated[same], mock[same])
    assert simulated["evidence"].sum() > 10


@pytest.mark.slow
def test_a_model_replies_to_each_turn_and_is_scored_by_what_the_datas_reply_took(tmp_path):
    with Loopback() as server:
        server.answer = lambda seen: Say("Get winter tyres from Nokian.")
        scenario = {"task": "conversation", "data": str(saved(tmp_path, MONDAY, FRIDAY))}
        config = {"agent": server.settings(), "bandits": {"kind": "fixed", "arm": SEARCH}, "seeds": 1, "scores": False}
        (row,) = run_sweep(config, tmp_path / "agent", scenarios=scenario, workers=1).runs
        prompts = [seen.request.messages[-1]["content"] for seen in server.seen]
        (quiet,) = run_sweep(config, tmp_path / "data", scenarios=scenario | {"replies": "data"}, workers=1).runs
    assert (row["calls"], quiet["calls"], row["success"], row["repeated_evidence"], row["write_calls"]) == (
        4,
        2,
        0.5,
        1,
        2,
    )
    assert re.match(r"<notes>\nassistant: Winter tyres from Nokian.\n</notes>\n<question>\nOrder winter", prompts[2])
    assert "<messages>\nuser: Order winter ones.\nassistant: Nokian it is.\n</messages>" in prompts[3]
    assert model_tapes.differing_columns(model_tapes.replay(next(tmp_path.glob("agent/tapes/*"))), row) == []


@pytest.mark.slow
def test_fit_recovers_how_often_the_mock_repeats_notes(tmp_path):
    truth = {"repeat_evidence": 0.4, "repeat_other": 0.25, "with_evidence": 0.8, "without_evidence": 0.2}
    scenario = {"base": "returning", "notes": "facts"} | truth
    run_sweep(out=tmp_path, agent=MOCK, scenarios=scenario, bandits="uniform", seeds=2, turns=2000, scores=False)
    (found,) = fit(tmp_path, tmp_path / "fitted.yaml")
    for name, value in truth.items():
        assert found.traits[name].low < value < found.traits[name].high < found.traits[name].low + 0.3, name
    fitted = load_plan(tmp_path / "fitted.yaml").scenarios[0].scenario
    assert fitted.returning and fitted.repeat_other == pytest.approx(0.25, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"replies": "data"}])
def test_a_key_is_refused_just_where_it_changes_nothing(keys, tmp_path):
    config = {"scenarios": {"base": "returning"} | keys, "bandits": "ucb1", "turns": 1000}
    changes = {"notes": "facts", "lossy_writes": True, "summary_loss": 0.9, "summariser": "data", "context": 2}
    changes |= {"reward_rate": 0.5, "reward_delay": 9, "half": "report"}
    changes |= {"repeat_evidence": 0.2, "repeat_other": 0.9} if keys else {}
    assert wrongly_judged(config, "scenarios", changes, tmp_path) == []


def test_keys_that_cannot_be_met_say_why(tmp_path):
    bare = {"user": "ann", "messages": [{"id": "a", "text": "One."}, {"text": "Two.", "evidence": "a"}]}
    for talk, keys, cause in [
        (bare, {"notes": "facts"}, "has no facts"),
        (bare, {"replies": "data"}, "no message of the assistant"),
        (bare, {"returning": False}, "have users"),
        (bare, {"users": 3}, "users has no effect"),
        (bare, {"filler": True}, "filler has no effect"),
        (bare, {"reward_rate": 0, "reward_delay": 2}, "reward_delay has no effect"),
        (HOME, {"returning": True}, "have no `user`"),
        (HOME, {"lossy_writes": False}, "needs conversations with a `user`"),
        (HOME, {"lossy_writes": True}, "lossy_writes has no effect"),
    ]:
        with pytest.raises(UserError, match=cause):
            load_plan(scenarios={"task": "conversation", "data": str(saved(tmp_path, talk))} | keys)
    with pytest.raises(UserError, match="no bandit here learns"):
        load_plan(scenarios={"base": "returning", "reward_rate": 0.1}, bandits=["each-turn", "flush", "uniform"])


def test_the_default_sweep_has_a_few_returning_users():
    turns = {group.scenario.name: group.turns for group in load_plan().groups}
    assert turns["returning"] == sum(len(talk.turns) for talk in returning_users(count=40).conversations)
    assert turns["returning"] < 0.2 * turns["conversation"]


def test_filler_can_be_left_out(tmp_path):
    filler = {"user": "ann", "filler": True, "messages": [{"text": "Hm."}]}
    whole, without = (users(tmp_path, MONDAY, filler, FRIDAY, filler=kept) for kept in (True, False))
    assert walk(whole.play(), [SEARCH] * 5)["filler"].tolist() == [0, 0, 1, 0, 0]
    assert without.run_length(9) == 4 and walk(without.play(), [SEARCH] * 4)["evidence"][2] == 1


@pytest.mark.slow
def test_on_realmem_each_turn_finds_what_bm25_does_and_the_mock_agrees(public, tmp_path):
    scenario = {"base": "realmem", "data": str(public / "realmem")}
    config = {"scenarios": scenario, "seeds": 1, "scores": False}
    each, batched = run_sweep(config, tmp_path / "all", bandits=["each-turn", {"kind": "fixed", "arm": 9}]).runs
    # Written at once, a conversation's own facts take some of the ten places.
    assert (each["evidence"], batched["evidence"]) == pytest.approx((0.374, 0.392), abs=0.001)
    assert (each["questions"], each["write_calls"], batched["write_calls"]) == (1415, 7015, 2055)
    simulated, mock = run_sweep(
        config, tmp_path / "mock", bandits="each-turn", agent=["scripted", MOCK], turns=600
    ).runs
    assert (mock["evidence"], mock["memory_tokens"]) == (simulated["evidence"], simulated["memory_tokens"])
    assert mock["success"] == pytest.approx(simulated["success"], abs=0.12)
