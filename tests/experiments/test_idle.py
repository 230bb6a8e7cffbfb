"""A sweep runs what was asked for: a setting is refused exactly where changing it would change nothing."""

import pytest

from bearsword import bandits, run_sweep
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import read_events
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.bandits.registry import KINDS, kind_named
from bearsword.experiments.config.reader import load_plan, load_record
from bearsword.experiments.results.run_result import OK
from bearsword.experiments.running.jobs import RunJob, run_job
from bearsword.experiments.running.models.run import ModelRun
from bearsword.support.errors import UserError
from bearsword.tasks.registry import task_named

MOCK, REAL = {"model": "mock"}, {"model": "a/b"}
PLAIN, CAFE = {"name": "plain", "means": [0.2, 0.5, 0.6]}, {"name": "cafe", "task": "examples.cafe_task:Cafe"}
OWN_AGENT = "examples.trail_agent:TrailAgent"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"agent": MOCK, "scenarios": ["classic", PLAIN]}, r"scenarios\[1\]: the agent 'mock' cannot play 'plain'"),
        ({"agent": MOCK, "scenarios": [CAFE]}, "the agent 'mock' cannot play 'cafe'"),
        ({"agent": OWN_AGENT, "scenarios": ["classic", "conversation"]}, "cannot play 'conversation'"),
        ({"agent": ["scripted", MOCK], "scenarios": [CAFE]}, r"agent\[1\]: 'mock' can play none"),
        ({"scenarios": [PLAIN], "bandits": ["ucb1", "flush"]}, r"bandits\[1\]"),
        ({"scenarios": ["classic", PLAIN], "bandits": "rates"}, "no bandit here can play 'plain'"),
        ({"agent": MOCK | {"voluntary": True}, "scenarios": "conversation"}, "agent.voluntary: voluntary has no"),
        ({"agent": MOCK | {"force": ["none", "prompt", "branch"]}, "scenarios": "conversation"}, "force has no"),
        ({"agent": MOCK | {"embedder": "local"}, "scenarios": "conversation"}, "embedder has no effect"),
        ({"agent": MOCK | {"embedder_price": {"input": 1, "output": 1}}}, "embedder_price has no effect"),
        ({"agent": MOCK | {"images": True}}, "images has no effect"),
        ({"agent": REAL, "scenarios": [{"slip": 0.1, "wrong_note": 0.2}]}, r"slip has no.*\n.*wrong_note has no"),
        ({"agent": OWN_AGENT, "scenarios": [{"slip": 0.1}]}, "slip has no effect"),
        ({"agent": REAL, "scenarios": [{"base": "conversation", "summary_loss": 0.5}]}, "writes its own summaries"),
        ({"scenarios": [CAFE | {"op_cost": 1, "read_cost": 1, "append_cost": 1, "summary_cost": 1}]}, "op_cost has"),
        ({"scenarios": [{"keep_notes": True, "visits": 1}]}, "keep_notes has no effect"),
        ({"agent": OWN_AGENT, "limits": {"cost": 1}}, "limits has no effect"),
    ],
)
def test_what_can_have_no_effect_is_refused(config, message, tmp_path):
    with pytest.raises(UserError, match=message):
        run_sweep(config, tmp_path / "out", seeds=1, turns=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "config",
    [
        {"agent": OWN_AGENT, "scenarios": "suite"},
        {"agent": OWN_AGENT},
        {"agent": ["scripted", REAL], "scenarios": [{"slip": 0.1}, CAFE]},
        {"agent": MOCK | {"voluntary": False, "temperature": 0.5}, "scenarios": "conversation"},
        {"agent": MOCK | {"force": ["none", "prompt"]}, "scenarios": "conversation"},
        {"scenarios": [{"reward": ["original", "goal"], "op_cost": 0.1, "success_weight": 0.5}]},
        {"scenarios": [PLAIN]},
    ],
)
def test_what_some_run_reads_is_accepted_and_no_other_agent_plays(config):
    plan = load_plan(config, seeds=1, turns=2)
    assert {group.agent.name for group in plan.groups} == {agent.name for agent in plan.agents}


def test_an_agents_setting_that_only_some_scenarios_read_is_remarked_on():
    plan = load_plan(agent=MOCK | {"quiz": True}, scenarios=["classic", "conversation"], seeds=1, turns=2)
    (notice,) = plan.notices()
    assert "quiz has no effect on 'conversation'" in notice


def test_a_folders_copy_of_its_config_opens_with_a_remark_only_on_what_was_changed():
    config = {"agent": MOCK | {"quiz": True}, "scenarios": "conversation", "seeds": 1, "turns": 2}
    (notice,) = load_plan(load_record(config).resolved() | {"versions": {"bearsword": "0.2.0"}}).notices()
    assert "quiz has no effect" in notice


def outcome(config, tape):
    (group,) = load_record(config).groups
    if group.agent.model:
        result = ModelRun(RunJob(group, (0,)), Tape(tape, {})).play()
        calls = [event for event in read_events(tape) if event["type"] == "call"]
        tape.unlink()
        return result.curve, calls
    (result,) = run_job(RunJob(group, (0,)))
    assert result.status == OK, result.error
    return result.curve, result.arms


def wrongly_judged(config, part, changes, tmp_path):
    """The changes that are refused though they alter the run, or accepted though they do not."""
    config, wrong = {"seeds": 1, "agent": "scripted"} | config, []
    usual = outcome(config, tmp_path / "tape.jsonl")
    for key, value in changes.items():
        changed = config | {part: config[part] | {key: value}}
        try:
            is_refused = not load_plan(changed)
        except UserError as error:
            is_refused = f"{key} has no effect" in str(error)
        if is_refused != (outcome(changed, tmp_path / "tape.jsonl") == usual):
            wrong.append((key, "refused" if is_refused else "accepted"))
    return wrong


MAZE_KEYS = {"size": 11, "loops": 9, "bears": 2, "episode_turns": 30, "context": 3, "map_note": True, "note_size": 5}
MAZE_KEYS |= {"visits": 3, "keep_notes": True, "lessons": True, "interrupt": 0.3, "slip": 0.9, "distraction": 0.9}
MAZE_KEYS |= {"wrong_note": 0.9, "summary_loss": 0.9, "summary_cells": 25, "op_cost": 0.3, "goal_reward": 7}
MAZE_KEYS |= {"success_weight": 0.9}
TALK_KEYS = {"half": "tune", "context": 3, "embedder": "hashed", "summariser": "data", "summary_loss": 0.9}
TALK_KEYS |= {"token_cost": 2, "with_evidence": 0.2, "without_evidence": 0.9, "note_harm": 0.5, "op_cost": 0.3}
TALK_KEYS |= {"read_cost": 0.3, "append_cost": 0.3, "summary_cost": 0.3}
TALK_KEYS |= {"users": 5, "notes": "facts", "replies": "data", "repeat_evidence": 0.2, "repeat_other": 0.9}
TALK_KEYS |= {"tools": True, "tool_use": 0.9}
MODEL_KEYS = {"force": "branch", "triples": True, "recall": 3, "recall_by": "words", "snapshots": True, "quiz": True}
MODEL_KEYS |= {"records": {"person": {"type": "object", "properties": {"name": {"type": "string"}}}}}
MODEL_KEYS |= {"overflow": "summarise", "language": "ja", "prompts": {"read": "Read."}, "tool_calls": "json"}
UNFORCED = ("map_note", "op_cost")  # With no step taken, these change only what other learners are shown.
SWITCHES = ("voluntary", "core", "plan", "scratchpad")
OF_THE_PROVIDER = {"model", "images", "embedder", "rounds", "max_tokens", "temperature", "options", "price"}
OF_THE_PROVIDER |= {"embedder_price", "api_base", "api_key_env", "api_key", "timeout", "retries"}


def test_the_audits_below_miss_no_key():
    structural = {"maze", "layout", "change_turn", "later_context", "force", "reward"}
    assert MAZE_KEYS.keys() | structural == task_named("maze").model_fields.keys()
    assert (
        TALK_KEYS.keys()
        | {"data", "search", "returning", "lossy_writes", "filler", "reward_rate", "reward_delay"}
        | {"charge_context", "cache_discount", "names"}
        == task_named("conversation").model_fields.keys()
    )
    assert {*MODEL_KEYS, *SWITCHES, *OF_THE_PROVIDER, "policy"} == ModelSettings.model_fields.keys()


@pytest.mark.parametrize(
    "keys",
    [{}, {"reward": "goal"}, {"reward": "original"}, {"force": "inject"}, {"force": "branch"}, {"force": "none"}],
)
def test_a_mazes_key_is_refused_just_where_it_changes_nothing(keys, tmp_path):
    config = {"scenarios": {"base": "large", "visits": 2} | keys, "bandits": "uniform", "turns": 1500}
    changes = {key: value for key, value in MAZE_KEYS.items() if keys != {"force": "none"} or key not in UNFORCED}
    assert wrongly_judged(config, "scenarios", changes, tmp_path) == []


@pytest.mark.parametrize(("agent", "turns"), [("scripted", 1000), pytest.param(MOCK, 300, marks=pytest.mark.slow)])
def test_a_conversations_key_is_refused_just_where_it_changes_nothing(agent, turns, tmp_path):
    config = {"scenarios": {"task": "conversation"}, "bandits": "uniform", "agent": agent, "turns": turns}
    changes = {key: value for key, value in TALK_KEYS.items() if agent == MOCK or key != "summariser"}
    assert wrongly_judged(config, "scenarios", changes, tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "turns"), [("classic", 8), ("conversation", 150)])
@pytest.mark.parametrize("keys", [{}, {"tool_calls": "json"}])
def test_a_models_key_is_refused_just_where_it_changes_nothing(scenario, turns, keys, tmp_path):
    agent = MOCK | dict.fromkeys(SWITCHES, False) | keys
    config = {"scenarios": scenario, "bandits": "uniform", "agent": agent, "turns": turns}
    changes = {key: value for key, value in (MODEL_KEYS | dict.fromkeys(SWITCHES, True)).items() if key not in keys}
    assert wrongly_judged(config, "agent", changes, tmp_path) == []


def other_values(kind):
    settings = kind_named(kind).settings()
    others = {"write_kind": "append", "read_count": 2, "write": 1, "read": 1, "revisit": 3, "arm": 1, "ridge": 50}
    others |= {"batch": 40, "depth": 1, "turns": 9, "words": "what", "recency": 9}
    return {key: others.get(key) or (value or 1) * 0.1 for key, value in settings if value is not None}


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["classic", "conversation", PLAIN], ids=["maze", "conversation", "plain"])
@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"ppo"}))
def test_a_learners_key_is_refused_just_where_it_changes_nothing(kind, scenario, tmp_path):
    config = {"scenarios": [scenario], "bandits": {"kind": kind}, "turns": 3000}
    needs_the_maze = ["revisit"] * (scenario != "classic")
    changes = {key: value for key, value in (other_values(kind) | {"hold": 3}).items() if key not in needs_the_maze}
    if kind_named(kind).needs_search:
        del changes["hold"]
    try:
        load_plan(config)
    except UserError as error:
        assert "needs" in str(error)
    else:
        assert wrongly_judged(config, "bandits", changes, tmp_path) == []


@pytest.mark.parametrize(
    "keys",
    [{"kind": "periods", "read": 0, "write": 0}, {"kind": "rule", "read_count": 0}, {"kind": "default", "hold": 9}],
)
def test_a_learners_key_is_judged_beside_its_others(keys, tmp_path):
    changes = {key: value for key, value in other_values(keys["kind"]).items() if key not in keys}
    assert wrongly_judged({"scenarios": "classic", "bandits": keys, "turns": 2000}, "bandits", changes, tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", sorted(kind for kind in KINDS if kind != "ppo" and kind_named(kind).learned))
def test_a_frozen_learners_key_is_refused_just_where_it_changes_nothing(kind, tmp_path):
    learner = bandits.make(kind, arms=3)
    for turn in range(60):
        learner.update(arm := learner.select([]), float(turn % 4 <= arm))
    bandits.save(learner, tmp_path / "warm.json")
    entry = {"warm_start": str(tmp_path / "warm.json"), "frozen": True}
    config = {"scenarios": [PLAIN], "bandits": entry, "turns": 2000}
    assert wrongly_judged(config, "bandits", other_values(kind), tmp_path) == []
