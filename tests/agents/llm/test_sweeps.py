"""Model runs in a sweep: money, faults and resuming."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from bearsword.agents.llm.budget import Budget, LimitError, Limits
from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.settings import EXAMPLE_MODEL
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.results.columns import MODEL_COLUMNS
from bearsword.experiments.running.models.estimate import UsageEstimator
from bearsword.experiments.sweep import run_sweep
from bearsword.support.errors import SetupError, UserError
from tests.agents.llm.loopback import KEY, KEY_VARIABLE, Fail

ROOT = Path(__file__).parents[3]
NEVER, ALWAYS = {"kind": "fixed", "arm": 0}, {"kind": "fixed", "arm": 11}
SMALL = {"seeds": 2, "turns": 4, "scenarios": ["classic"], "bandits": ["uniform", NEVER]}
MOCK = SMALL | {"agent": {"model": "mock"}}


def csv_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_each_provider_plays_a_sweep_that_replays_and_leaks_no_key(server, wire, tmp_path):
    result = run_sweep(SMALL, tmp_path, agent=server.settings(wire), seeds=1, bandits=["uniform"])
    (row,), runs = result.runs, pd.read_csv(tmp_path / "runs.csv")
    assert row["status"] == "ok" and row["calls"] == len(server.seen) == 4 + row["forced_reads"] + row["forced_writes"]
    assert row["reads"] == row["completed_reads"] and row["tokens"] == 1020 * row["calls"]
    assert runs.score.isna().all() and runs.cost.isna().all() == (wire == "ollama")
    assert (
        set(MODEL_COLUMNS) < set(pd.read_csv(tmp_path / "summary.csv"))
        and len(pd.read_csv(tmp_path / "turns.csv")) == 4
    )
    assert model_tapes.differing_columns(model_tapes.replay(next(tmp_path.glob("tapes/*"))), row) == []
    assert len(server.seen) == row["calls"] and not server.refusals
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_paid_sweep_has_limits_by_default_and_the_mock_has_none(tmp_path):
    paid, mock = load_plan(SMALL, agent={"model": EXAMPLE_MODEL}), load_plan(MOCK)
    assert all(map(paid.is_limited, paid.groups)) and paid.resolved()["limits"] == Limits().model_dump()
    assert not any(map(mock.is_limited, mock.groups))


def test_the_default_limit_on_cost_stops_a_long_sweep(server, tmp_path):
    expensive = server.settings(price={"input": 100, "output": 100}, max_tokens=100)
    result = run_sweep(SMALL, tmp_path, agent=expensive, seeds=1, bandits=[NEVER], turns=20_000)
    assert "limit on cost" in result.stopped and 1 < sum(row["cost"] for row in result.runs) <= 2
    assert sum(row["calls"] for row in result.runs) == len(server.seen)


@pytest.mark.parametrize("limit", [{"calls": 200}, {"tokens": 500_000}])
def test_a_limit_stops_runs_evenly_and_they_resume_to_the_same_files(limit, tmp_path):
    config = MOCK | {"turns": 30, "seeds": 3, "bandits": [NEVER, ALWAYS]}
    ((key, most),), stopped = limit.items(), run_sweep(config, tmp_path / "a", limits=limit)
    turns = [row["turns"] for row in stopped.runs]
    assert {row["status"] for row in stopped.runs} == {"stopped"} and max(turns) - min(turns) <= 1
    assert 0.9 * most < sum(row[key] for row in stopped.runs) <= most
    assert all(row["runs"] == row["failed"] == 0 for row in stopped.summary)

    run_sweep(config, tmp_path / "short", workers=1, turns=min(turns))
    assert csv_files(tmp_path / "a" / "partial") == csv_files(tmp_path / "short")
    assert sum(row[key] for row in run_sweep(config, tmp_path / "a", limits=limit).runs) <= most

    resumed = run_sweep(config, tmp_path / "a", limits={"calls": "unlimited", "tokens": "unlimited"})
    run_sweep(config, tmp_path / "b", workers=1)
    assert not resumed.stopped and csv_files(tmp_path / "a") == csv_files(tmp_path / "b")
    assert not (tmp_path / "a" / "partial").exists()
    assert load_plan(tmp_path / "a" / "config.yaml").limits.calls is None


def test_calls_in_flight_count_against_a_limit():
    budget, started, finish = Budget(Limits(tokens=150)), threading.Event(), threading.Event()

    def slow():
        started.set(), finish.wait()
        return Reply(None, 60)

    first = threading.Thread(target=budget.pay, args=(Reply(None, 100), slow))
    first.start(), started.wait()
    threading.Timer(0.05, finish.set).start()
    with pytest.raises(LimitError, match="60 of 150"):
        budget.pay(Reply(None, 100), lambda: pytest.fail("This call could pass the limit."))
    first.join()


def test_runs_go_side_by_side_up_to_the_set_number(server, tmp_path):
    together = threading.Barrier(4, timeout=30)
    server.answer = lambda seen: together.wait() and None
    server.latency = 0.02
    result = run_sweep(SMALL, tmp_path, agent=server.settings(), seeds=8, turns=1, bandits=[NEVER], concurrency=4)
    assert not result.failures and not together.broken and server.most_at_once <= 4


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_pays_for_no_finished_call_twice(how, server, tmp_path):
    config = SMALL | {"agent": server.settings(), "concurrency": 1}
    run_sweep(config, tmp_path / "unbroken")
    needed = len(server.seen)
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    command = [
        sys.executable,
        "-c",
        "from bearsword.cli.main import main; main()",
        "run",
        "config.yaml",
        "--out",
        "out",
    ]
    server.answer = lambda seen: process.send_signal(how) if len(server.seen) == needed + 15 else None
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
    assert process.wait(timeout=300) == (130 if how == signal.SIGINT else -how)
    run_sweep(config, tmp_path / "out")
    # Ctrl-C waits for the call in flight. A kill loses that one.
    assert len(server.seen) == 2 * needed + (how == signal.SIGKILL)
    assert csv_files(tmp_path / "out") == csv_files(tmp_path / "unbroken")


def test_a_failed_run_is_marked_never_averaged_and_resumed(server, tmp_path):
    config = SMALL | {"agent": server.settings(), "bandits": [NEVER], "concurrency": 1}
    server.answer = lambda seen: Fail(400, f"No, {KEY}.") if len(server.seen) == 4 else None
    result = run_sweep(config, tmp_path)
    (good, bad), (summary,) = result.runs, result.summary
    assert (good["status"], bad["status"], bad["calls"], "mean_reward" in bad) == ("ok", "failed", 1, False)
    assert (summary["runs"], summary["failed"], summary["calls"]) == (1, 1, 4)
    assert summary["mean_reward"] == good["mean_reward"] and KEY not in (tmp_path / "errors.log").read_text()
    assert not run_sweep(config, tmp_path).failures and len(server.seen) == 8 + 1


def test_a_server_that_keeps_failing_stops_the_sweep(server, tmp_path):
    server.answer = lambda seen: Fail(500)
    result = run_sweep(SMALL, tmp_path, agent=server.settings(retries=0), seeds=20, concurrency=1)
    assert "in a row" in result.stopped and len(server.seen) == len(result.failures) == 10


def test_a_bad_key_stops_the_sweep_at_once_and_leaves_it_ready(server, tmp_path, monkeypatch):
    config = SMALL | {"agent": server.settings(), "seeds": 5, "turns": 1, "concurrency": 2}
    monkeypatch.setenv(KEY_VARIABLE, "sk-wrong")
    with pytest.raises(SetupError, match=f"Set {KEY_VARIABLE}") as caught:
        run_sweep(config, tmp_path)
    assert len(server.seen) <= 2 and "sk-wrong" not in str(caught.value)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert {row["status"] for row in run_sweep(config, tmp_path).runs} == {"ok"}


def test_a_dry_run_calls_nothing_and_learns_from_a_pilot(server, tmp_path):
    config = SMALL | {"agent": server.settings(), "bandits": [ALWAYS], "seeds": 1, "turns": 2}
    large = load_plan(config, seeds=10, turns=50, bandits=[ALWAYS, NEVER])
    rehearsed, _ = UsageEstimator(tmp_path / "large").estimates(large)
    assert (rehearsed.basis, rehearsed.usage.calls) == ("mock run", 2500) and rehearsed.usage.cost > 0
    assert not server.seen and not (tmp_path / "large").exists()
    (row,) = run_sweep(config, tmp_path / "pilot").runs
    same, other = UsageEstimator(tmp_path / "large", tmp_path / "pilot").estimates(large)
    assert same.usage == pytest.approx((2500, 2500 * 1020, 250 * row["cost"]))
    assert other.usage == pytest.approx((500, 500 * 1020, 50 * row["cost"]))
    assert UsageEstimator(tmp_path / "pilot").estimates(load_plan(config, seeds=3))[0].turns == 4


def test_the_shipped_config_compares_each_way_of_forcing_with_none(tmp_path):
    text = (ROOT / "configs" / "real-model.yaml").read_text().replace(EXAMPLE_MODEL, "mock")
    (tmp_path / "config.yaml").write_text(text)
    result = run_sweep(tmp_path / "config.yaml", tmp_path / "out", seeds=2, turns=12)
    assert {row["force"]: row["reads"] for row in result.runs} == {"none": 0, "prompt": 4, "inject": 4, "branch": 4}
    assert sum("llm(force=none)" in (pair["agent"], pair["other_agent"]) for pair in result.pairs) == 3


def test_workflows_meet_learners_in_one_table_and_the_saved_config_resumes(tmp_path):
    (tmp_path / "mine.yaml").write_text("steps:\n  - {tool: memory_read, prob: learn}\n")
    (tmp_path / "config.yaml").write_text(json.dumps(MOCK | {"seeds": 1, "bandits": ["ucb1", "self", "mine.yaml"]}))
    result = run_sweep(tmp_path / "config.yaml", tmp_path / "out", workers=1)
    assert [(row["kind"], row["status"]) for row in result.runs] == [
        ("ucb1", "ok"),
        ("self", "ok"),
        ("mine.yaml", "ok"),
    ]
    assert len(list(tmp_path.glob("out/workflows/*.yaml"))) == 2
    (tmp_path / "mine.yaml").write_text("steps:\n  - {tool: memory_new}\n")
    with pytest.raises(UserError, match="a change in the learner's settings"):
        run_sweep(tmp_path / "config.yaml", tmp_path / "out")
    assert run_sweep(tmp_path / "out" / "config.yaml", tmp_path / "out").summary[0]["runs"] == 1
    assert {model_tapes.replay(path)["status"] for path in tmp_path.glob("out/tapes/*")} == {"ok"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"agent": "scripted", "bandits": ["self"]}, "model: mock"),
        ({"bandits": [{"kind": "self", "hold": 5}]}, "takes no settings"),
        ({"agent": {"model": "mock", "forse": "inject"}}, "Did you mean 'force'"),
        ({"agent": {"model": "a/b", "api_key": "sk-SECRET"}}, "api_key_env"),
        ({"agent": {"api_key": "sk-SECRET"}}, "'model' is missing"),
        ({"agent": {"model": "a/b"}, "tapes": False}, "needs its tapes"),
        ({"limits": {"cost": None}}, "the word unlimited"),
        ({"limits": {"cots": 1}}, "Did you mean 'cost'"),
        ({"turns": 20_000, "seeds": 32}, "GB of tapes"),
    ],
)
def test_mistakes_in_a_config_name_their_cause(keys, cause):
    with pytest.raises(UserError, match=cause) as caught:
        load_plan(MOCK | keys)
    assert "SECRET" not in str(caught.value)


@pytest.mark.skipif("BEARSWORD_TEST_API_BASE" not in os.environ, reason="BEARSWORD_TEST_API_BASE names no server.")
@pytest.mark.parametrize(
    "steps", [{"tool_calls": "native", "rounds": 1}, {"tool_calls": "json"}], ids=["native", "json"]
)
def test_a_short_sweep_on_a_real_server_finishes_and_replays(steps, tmp_path):
    agent = {
        "model": os.environ.get("BEARSWORD_TEST_MODEL", "openai/local"),
        "api_base": os.environ["BEARSWORD_TEST_API_BASE"],
        **{"max_tokens": 48, "timeout": 600, "embedder": "hashed", **steps},
    }
    (row,) = run_sweep(SMALL, tmp_path, agent=agent, seeds=1, turns=2, bandits=[{"kind": "fixed", "arm": 5}]).runs
    assert (row["status"], row["forced_reads"], row["forced_writes"]) == ("ok", 2, 2) and row["prompt_tokens"] > 0
    assert model_tapes.differing_columns(model_tapes.replay(next(tmp_path.glob("tapes/*"))), row) == []
