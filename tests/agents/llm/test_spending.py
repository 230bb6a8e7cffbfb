"""A sweep says what it needs before it pays, and never pays twice."""

import io
import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import yaml
from rich.console import Console

from bearsword import bandits
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan, load_record
from bearsword.experiments.dry_run import print_dry_run
from bearsword.experiments.results.files import remove_results
from bearsword.experiments.results.rows import reward_span
from bearsword.experiments.running.models import tape_index
from bearsword.experiments.running.models.admission import MARGIN
from bearsword.experiments.running.models.estimate import UsageEstimator, total
from bearsword.experiments.running.models.noise import noise_of
from bearsword.experiments.scoring.statistics import detectable_difference, seeds_needed
from bearsword.experiments.sweep import run_sweep
from bearsword.support.errors import SetupError, UserError
from tests.agents.llm.loopback import Fail

STORED = Path(__file__).parents[2] / "stored"
NEVER, READ = {"kind": "fixed", "arm": 0}, {"kind": "fixed", "arm": 3}
ONE = {"seeds": 1, "scenarios": ["classic"], "bandits": [NEVER]}
MOCK = {"model": "mock", "embedder": "hashed"}


def contents(folder, pattern="**/*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def advice(refusal):
    return yaml.safe_load("\n".join(re.findall(r"^  ((?:seeds|turns): .*)", str(refusal.value), re.MULTILINE)))


def dry_run(config, tmp_path, **options):
    (tmp_path / "sweep.yaml").write_text(json.dumps(config))
    console = Console(file=io.StringIO(), width=200)
    print_dry_run(tmp_path / "sweep.yaml", tmp_path / "out", options.get("pilot"), options.get("difference"), console)
    return console.file.getvalue()


@pytest.mark.slow
def test_the_starter_with_a_paid_model_is_refused_and_its_advice_gives_a_result(server, tmp_path):
    config = yaml.safe_load((files("bearsword.cli") / "starter.yaml").read_text()) | {"agent": server.settings()}
    with pytest.raises(UserError, match="first 10 turns of each of its 512 runs") as refusal:
        run_sweep(config, tmp_path / "out")
    assert not server.seen and not (tmp_path / "out").exists()
    result = run_sweep(config | advice(refusal), tmp_path / "out")
    assert {row["status"] for row in result.runs} == {"ok"} and result.runs[0]["turns"] >= 10 and result.pairs


@pytest.mark.parametrize("limit", [{"calls": 20}, {"tokens": 45_000}, {"cost": 0.009}])
def test_limits_that_cannot_buy_ten_turns_are_refused_with_what_would_fit(limit, server, tmp_path):
    config = ONE | {"agent": server.settings(), "seeds": [7, 3, 9, 4, 5], "turns": 500, "limits": limit}
    with pytest.raises(UserError, match=f"limit on {next(iter(limit))}") as refusal:
        run_sweep(config, tmp_path / "out")
    assert not server.seen and not (tmp_path / "out").exists()
    assert [(row["seed"], row["status"]) for row in run_sweep(config | advice(refusal), tmp_path).runs] == [(7, "ok")]


def test_a_shorter_run_needs_only_its_own_turns_and_taped_ones_are_free(server, tmp_path):
    config = ONE | {"agent": server.settings(), "limits": {"calls": 3}}
    with pytest.raises(UserError, match=r"first 4 turns .* about 4 calls"):
        run_sweep(config, tmp_path, turns=4)
    assert [run_sweep(config, tmp_path, turns=3).runs[0]["status"] for _ in range(2)] == ["ok", "ok"]
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"(?s)leaves 0 calls.*turns: 3"):
        run_sweep(config, tmp_path, turns=4)
    assert len(server.seen) == 3 and contents(tmp_path) == before


def test_an_unpriced_model_is_refused_before_any_work(server, tmp_path):
    agents = ["scripted", server.settings(model="openai/unlisted")]
    with pytest.raises(SetupError, match="no listed price"):
        run_sweep(ONE, tmp_path / "out", agent=agents, turns=2, limits={"cost": 1})
    assert not server.seen and not (tmp_path / "out").exists()


def test_changing_turns_pays_for_no_call_twice_and_loses_no_tape(server, tmp_path):
    # Episodes are short, so that some lengths end with one.
    scenarios = [{"name": "brief", "episode_turns": 3}]
    config = ONE | {"agent": server.settings(), "scenarios": scenarios, "bandits": [{"kind": "fixed", "arm": 2}]}
    taped, longest = b"", 0
    for turns in (3, 7, 6, 2, 9):
        (row,) = run_sweep(config, tmp_path / "a", turns=turns).runs
        (tape,), longest = tmp_path.glob("a/tapes/*"), max(longest, turns)
        assert (row["status"], row["turns"], len(server.seen)) == ("ok", turns, 2 * longest)
        assert tape.read_bytes().startswith(taped)
        assert model_tapes.differing_columns(model_tapes.replay(tape), row) == []
        taped = tape.read_bytes()
    assert model_tapes.replay(Path(shutil.copy(tape, tmp_path)))["turns"] == 9
    run_sweep(config, tmp_path / "b", turns=9)
    assert contents(tmp_path / "a", "*.csv") == contents(tmp_path / "b", "*.csv")


def test_finished_runs_whose_tapes_are_gone_are_kept_from_a_change_in_turns(server, tmp_path):
    run_sweep(ONE, tmp_path, agent=server.settings(), turns=2)
    shutil.rmtree(tmp_path / "tapes")
    with pytest.raises(UserError, match="change in turns"):
        run_sweep(ONE, tmp_path, agent=server.settings(), turns=1)


def test_finished_paid_runs_outlast_a_new_price_or_version_but_not_other_calls(server, tmp_path, monkeypatch):
    config = ONE | {"agent": server.settings(name="llm"), "turns": 2}
    first = run_sweep(config, tmp_path).runs
    monkeypatch.setattr("bearsword.tasks.maze.scenario.MazeScenario.version", -1)
    config["agent"]["price"] = {"input": 1, "output": 1}
    assert run_sweep(config, tmp_path).runs == first and len(server.seen) == 2
    with pytest.raises(UserError, match="change in the agent's settings"):
        run_sweep(config, tmp_path, agent=config["agent"] | {"temperature": 1})
    (tape,) = tmp_path.glob("tapes/*")
    tape.write_bytes(tape.read_bytes().replace(b"You are in a maze", b"You are in a daze"))
    with pytest.raises(UserError, match="change in turns"):
        run_sweep(config, tmp_path, turns=1)


def test_a_fork_of_another_length_goes_on_from_its_tape(server, tmp_path):
    run_sweep(ONE, tmp_path, agent=MOCK, turns=2)
    agent = {key: value for key, value in server.settings().items() if key != "embedder"}
    tape = next(tmp_path.glob("tapes/*"))
    forks = [model_tapes.fork(tape, 2, agent=agent, turns=turns) for turns in (4, 3, 5)]
    assert [one.row["turns"] for one in forks] == [4, 3, 5] and len(server.seen) == 4


def test_only_what_decides_the_calls_is_in_a_name(monkeypatch):
    def name(agent=None, scenario=None, turns=5):
        agent, scenario = {"model": "a/b", "name": "a"} | (agent or {}), {"name": "s"} | (scenario or {})
        return tape_index.run_name(load_record(ONE, agent=agent, scenarios=[scenario], turns=turns).groups[0], 0)

    first = name()
    monkeypatch.setattr(tape_index, "__version__", "9.9")
    assert first == name(turns=6) == name({"price": {"input": 1, "output": 1}, "timeout": 9}, {"slip": 0.01})
    others = [name({"temperature": 1}), name(None, {"context": 9}), name(MOCK), name(MOCK, {"slip": 0.01})]
    assert len({first, *others}) == 5


def test_the_tapes_of_a_released_version_are_found_and_counted(server, tmp_path):
    folder = shutil.copytree(STORED / "stopped-1", tmp_path / "out")
    (tape,), agent = folder.glob("tapes/*"), server.settings()
    tape.write_bytes(re.sub(rb"http://127[^\"]*", agent["api_base"].encode(), tape.read_bytes()))
    with pytest.raises(UserError, match="about 2 calls, and the limit on calls leaves 1 call"):
        run_sweep(ONE, folder, agent=agent, turns=5, limits={"calls": 4})
    (row,) = run_sweep(ONE, folder, agent=agent, turns=5, limits={"calls": 5}).runs
    assert (row["calls"], len(server.seen), list(folder.glob("tapes/*"))) == (5, 2, [tape])


def test_requests_with_no_reply_stay_spent_but_a_wrong_name_leaves_no_tape(server, waits, tmp_path):
    config = ONE | {"agent": server.settings(retries=1), "turns": 1, "limits": {"calls": 4}}
    server.script.append(Fail(404))
    with pytest.raises(SetupError):
        run_sweep(config, tmp_path)
    assert not list(tmp_path.glob("tapes/*"))
    server.answer = lambda seen: Fail(500)
    (failure,) = run_sweep(config, tmp_path).failures
    assert "Traceback" not in failure.error
    run_sweep(config, tmp_path)
    with pytest.raises(UserError, match="leaves 0 calls"):
        run_sweep(config, tmp_path)
    assert len(server.seen) == 1 + 4


def test_the_mock_takes_nothing_from_a_paid_models_limits(server, tmp_path):
    config = ONE | {"agent": [MOCK, server.settings()], "turns": 3, "limits": {"calls": 4}, "workers": 1}
    assert not run_sweep(out=tmp_path, **config).stopped
    assert not run_sweep(out=tmp_path, **config | {"turns": 4}).stopped and len(server.seen) == 4


def test_a_rerun_removes_only_its_own_files_from_partial(tmp_path):
    config = ONE | {"agent": MOCK, "turns": 15, "scenarios": [{"force": "branch"}]}
    assert run_sweep(config, tmp_path, limits={"calls": 12}).partial.runs[0]["turns"] == 12
    mine = {Path("notes.txt"): b"Mine.", Path("summary.csv.bak"): b"a,b"}
    for name, text in mine.items():
        (tmp_path / "partial" / name).write_bytes(text)
    assert not run_sweep(config, tmp_path, limits={"calls": 15}).stopped
    assert contents(tmp_path / "partial") == mine


@pytest.mark.parametrize("place", ["partial/runs.csv", "tapes/{}.jsonl", "workflows/{}.yaml"])
def test_a_users_file_in_the_way_is_found_before_the_first_call(place, server, tmp_path):
    config = ONE | {"agent": server.settings(), "turns": 2, "bandits": ["self"]}
    path = tmp_path / place.format(tape_index.run_name(load_plan(config).groups[0], 0))
    path.parent.mkdir(), path.write_text("Mine.")
    with pytest.raises(UserError, match="Will not write"):
        run_sweep(config, tmp_path)
    assert not server.seen and list(contents(tmp_path).values()) == [b"Mine."]


@pytest.mark.parametrize("agent", [MOCK, "scripted"])
def test_a_dry_run_takes_the_noise_from_a_pilot(agent, tmp_path):
    config = ONE | {"agent": agent, "bandits": [NEVER, READ], "turns": 12, "scores": False}
    runs = run_sweep(config, tmp_path / "pilot", seeds=5, workers=1).runs
    deviation = np.subtract(*np.reshape([row["mean_reward"] for row in runs], (2, 5))).std(ddof=1)
    said = dry_run(config | {"seeds": 20}, tmp_path, pilot=tmp_path / "pilot", difference=0.05)
    test = 2, reward_span(load_plan(config).groups[0]) / 12
    detected, seeds = detectable_difference(deviation, 20, *test), seeds_needed(0.05, deviation, *test)
    figures = f"{detected:#.3g} +{seeds:,} +pilot, 5 seeds of 12"
    assert re.search(f"classic +{figures}", said) and not (tmp_path / "out").exists()


def test_a_rehearsal_measures_the_noise_that_the_mock_has(tmp_path):
    plan = load_plan(ONE, agent={"model": "a/b"}, bandits=[NEVER, READ], turns=6)
    noise = noise_of(plan, plan.groups, UsageEstimator(tmp_path), tmp_path)
    runs = run_sweep(ONE, tmp_path, agent=MOCK, bandits=[NEVER, READ], turns=6, seeds=noise.seeds, workers=1).runs
    differences = np.subtract(*np.reshape([row["mean_reward"] for row in runs], (2, -1)))
    assert (noise.basis, noise.highest) == ("mock", pytest.approx(differences.std(ddof=1)))


@pytest.mark.slow
def test_the_shipped_experiment_fits_its_limits_with_room_and_can_detect_the_mocks_effect(tmp_path):
    config = yaml.safe_load((Path(__file__).parents[3] / "configs" / "real-model.yaml").read_text())
    plan, limits = load_plan(config), config.pop("limits")
    needed = total(one.usage for one in UsageEstimator(tmp_path).estimates(plan))
    assert all(MARGIN * amount <= limits[key] for key, amount in needed._asdict().items())
    result = run_sweep(config, tmp_path, agent=config["agent"] | MOCK, tapes=False)
    assert [pair["clear"] for pair in result.pairs if pair["other_agent"] == "llm(force=none)"] == [True] * 3


def test_a_dry_run_says_when_it_cannot_measure_or_the_sweep_would_be_refused(server, tmp_path):
    said = dry_run(ONE | {"agent": server.settings(), "turns": 10, "limits": {"calls": 9}}, tmp_path)
    assert "would be refused" in said and "One seed cannot detect" in said
    assert "no difference to detect" in dry_run(ONE | {"turns": 10, "seeds": 2}, tmp_path)
    twins = ONE | {"turns": 10, "bandits": [NEVER, NEVER | {"name": "twin"}]}
    assert "no two entries were seen to differ" in dry_run(twins | {"seeds": 2}, tmp_path)
    for difference in (0, -1, float("nan")):
        with pytest.raises(UserError, match="above 0"):
            dry_run(ONE, tmp_path, difference=difference)


def warm_start(path, best):
    learner = bandits.make("ucb1")
    for _ in range(24):
        learner.update(arm := learner.select(), float(arm == best))
    bandits.save(learner, path)
    return {"warm_start": str(path), "frozen": True}


@pytest.mark.parametrize(
    ("finished", "verdict"), [(True, "refused.*change in the warm start"), (False, "1 run would fail")]
)
def test_a_dry_run_counts_no_turn_as_played_once_its_warm_start_has_changed(finished, verdict, server, tmp_path):
    config = ONE | {"agent": server.settings(), "turns": 3, "bandits": [warm_start(tmp_path / "warm.json", 0)]}
    run_sweep(config, tmp_path / "out")
    if not finished:
        remove_results(tmp_path / "out")
    said = dry_run(config, tmp_path)
    assert re.search(r"total +0 ", said) and "would" not in said
    warm_start(tmp_path / "warm.json", 3)
    before, said = contents(tmp_path / "out"), dry_run(config, tmp_path)
    assert re.search(rf"(?s)total +3 .*{verdict}", said)
    assert contents(tmp_path / "out") == before and len(server.seen) == 3


def test_a_dry_run_says_that_a_folder_would_refuse_a_scripted_sweep(tmp_path):
    run_sweep(ONE, tmp_path / "out", turns=3, scores=False)
    assert "would be refused" not in dry_run(ONE | {"turns": 3}, tmp_path)
    assert "change in turns" in dry_run(ONE | {"turns": 4}, tmp_path)


def test_free_runs_do_not_keep_the_paid_ones_beside_them_from_outlasting_an_upgrade(server, tmp_path, monkeypatch):
    config = ONE | {"agent": ["scripted", MOCK, server.settings()], "turns": 2, "scores": False, "workers": 1}
    first = run_sweep(out=tmp_path / "paid", **config).runs
    run_sweep(out=tmp_path / "free", **config | {"agent": ["scripted", MOCK]})
    monkeypatch.setattr("bearsword.experiments.config.plan.code_version", lambda *modules, prompting: "later")
    assert run_sweep(out=tmp_path / "paid", **config).runs == first and len(server.seen) == 2
    with pytest.raises(UserError, match="change in the simulation's code"):
        run_sweep(out=tmp_path / "free", **config | {"agent": ["scripted", MOCK]})
    with pytest.raises(UserError, match="there has been a change"):
        run_sweep(out=tmp_path / "paid", **config | {"scenarios": [{"name": "classic", "slip": 0}]})
