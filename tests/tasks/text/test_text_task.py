"""`task: text`: what a player sees, and what a sweep makes of it."""

import io
import re
import sys
import threading
import time

import gymnasium as gym
import pytest
from rich.console import Console

from bearsword.agents.llm.tapes.viewing.export import examples
from bearsword.agents.llm.tapes.viewing.frames import frames_of
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.dry_run import print_dry_run
from bearsword.experiments.report.page import write_report
from bearsword.experiments.report.setup import read_setup
from bearsword.experiments.sweep import run_sweep
from bearsword.experiments.training.jobs import TrainingJob, scenarios_of
from bearsword.support.errors import UserError
from bearsword.support.yamlfile import dump_yaml
from bearsword.tasks.text.prompt import Prompt
from bearsword.tasks.text.scenario import TextScenario
from tests.agents.llm.loopback import Call, Loopback, Say
from tests.tasks.text.worlds import FAULTS, recall

WORLDS = "tests.tasks.text.worlds"
PASSWORD = {"name": "password", "task": "text", "env": f"{WORLDS}:TestPassword-v0", "context": 4}
POLICY, NEVER = {"policy": f"{WORLDS}:recall"}, {"kind": "fixed", "arm": 0, "name": "never"}
SMALL = {"seeds": 1, "turns": 40, "agent": POLICY, "scenarios": PASSWORD, "bandits": "each-turn"}


def sweep(folder, scenario=None, workers=1, **keys):
    return run_sweep(SMALL | {"scenarios": PASSWORD | (scenario or {})} | keys, folder, workers=workers)


def prompts_of(folder, **keys):
    prompts = []
    assert not sweep(folder, agent={"policy": lambda text: prompts.append(text) or recall(text)}, **keys).failures
    return prompts


def whole_prompt(seen):
    return "\n\n".join(message["content"] for message in seen.request.messages)


def answer(seen):
    if not seen.request.tools:
        return Say(recall(whole_prompt(seen)))
    if 'ends_with="memory_read' in (last := seen.request.messages[-1]["content"]):
        return Call("memory_read", {"memory_id": "memory:9998" if "password is" in last else "memory:1000"})
    return Call("memory_new", {"title": "Seen", "text": Prompt.parse(last).observation})


@pytest.fixture
def server():
    with Loopback() as loopback:
        loopback.answer = answer
        yield loopback


def model(server, **more):
    return {key: value for key, value in server.settings(**more).items() if key != "embedder" or "force" in more}


def test_only_a_write_and_a_read_carry_a_fact_beyond_the_context(tmp_path):
    arms = {"kind": "fixed", "arm": [0, 1, 3, 4, 5]}
    runs = sweep(tmp_path, bandits=[arms, "flush"]).runs
    assert [row["success"] for row in runs] == [0, 0, 0, 1, 1, 1] and {row["episodes"] for row in runs} == {4}
    assert runs[3]["memory_cost"] == pytest.approx(40 * 0.04) and runs[3]["mean_reward"] == pytest.approx(0.1 - 0.04)
    assert (runs[0]["unlisted_actions"], runs[3]["unlisted_actions"]) == (4, 0)
    assert (runs[3]["calls"], runs[3]["forced_reads"], runs[3]["cost"]) == (40, 40, 0)
    assert runs[0]["prompt_tokens"] < runs[3]["prompt_tokens"]


@pytest.mark.parametrize(("context", "success"), [(8, 0), (9, 1)])
def test_the_context_holds_exactly_its_turns(tmp_path, context, success):
    assert sweep(tmp_path, {"context": context}, bandits=NEVER).runs[0]["success"] == success


def test_a_prompt_has_the_last_turns_and_the_notes_that_have_left_them(tmp_path):
    prompts = prompts_of(tmp_path, bandits={"kind": "fixed", "arm": 4}, scenario={"instructions": "Be quick."})
    asked = Prompt.parse(prompts[9])
    assert asked.history == [(f"Minute {minute} passes.", "wait") for minute in range(6, 10)]
    assert asked.notes[0].startswith("The password is") and asked.notes[1:] == ["> wait\nMinute 5 passes."]
    assert len(asked.actions) == 4 and "Be quick.\nRemember the word." in prompts[9]
    assert Prompt.parse(prompts[10])[:2] == ([], [])


def test_force_none_takes_no_step(tmp_path):
    (row,) = sweep(tmp_path, agent=POLICY | {"force": "none"}).runs
    assert (row["success"], row["reads"], row["writes"], row["memory_cost"]) == (0, 0, 0, 0)


def test_notes_can_last_across_episodes(tmp_path):
    scenario = {"env_args": {"told_once": True}, "visits": 2, "keep_notes": [False, True]}
    assert [row["success"] for row in sweep(tmp_path / "a", scenario).runs] == [0.5, 1]
    firsts = [Prompt.parse(text).notes for text in prompts_of(tmp_path / "b", scenario=scenario)[40::10]]
    assert list(map(bool, firsts)) == [False, True, False, True]
    firsts = [Prompt.parse(text).notes for text in prompts_of(tmp_path / "c", scenario={"keep_notes": True})[::10]]
    assert list(map(bool, firsts)) == [False, True, True, True]


def test_episodes_are_cut_off_and_an_unfinished_one_is_not_counted(tmp_path):
    cut, unfinished = sweep(tmp_path, {"episode_turns": [7, 99]}, turns=25).runs
    assert (cut["episodes"], cut["success"], unfinished["episodes"], unfinished["success"]) == (3, 0, 2, 1)


def test_every_learner_meets_the_same_episodes_and_every_seed_others(tmp_path):
    prompts = prompts_of(tmp_path, seeds=2, turns=100, bandits=["uniform", NEVER])
    words = [[Prompt.parse(text).observation for text in prompts[at : at + 100 : 10]] for at in range(0, 400, 100)]
    assert words[0] == words[2] != words[1] == words[3] and len(set(words[0])) > 1


@pytest.mark.parametrize("agent", [POLICY, {"model": "mock", "force": "prompt"}])
def test_a_learner_is_told_which_write_made_each_note(agent):
    env = gym.make("BearSword/Memory-v0", agent=agent, task="text", env=f"{WORLDS}:Password", context=2)
    features, info = env.reset(seed=0)
    assert info["text"].startswith("The password") and features in env.observation_space
    for arm in (0, 1, 0, 0, 0, 0, 3):
        features, *_ = env.step(arm)
    assert env.unwrapped.play.surcharge_and_ages() == (0, [5])
    assert features[env.unwrapped.feature_names.index("notes")] == 1 / 32
    env.close()


def test_a_policy_sees_exactly_what_a_model_is_sent(server, tmp_path):
    (row,) = sweep(tmp_path / "model", agent=model(server), bandits="uniform", turns=20).runs
    assert [whole_prompt(seen) for seen in server.seen] == prompts_of(tmp_path / "policy", bandits="uniform", turns=20)
    assert (
        row["calls"] == 20
        and row["cost"] > 0
        and row["reads"] > 0
        and "<note>" in "".join(map(whole_prompt, server.seen))
    )


def test_a_model_stops_at_a_limit_resumes_and_replays(server, tmp_path):
    keys = {"agent": model(server), "turns": 15, "scenario": {"name": None, "env_args": [{"length": 6}, {"length": 7}]}}
    assert "limit on calls" in sweep(tmp_path, **keys, limits={"calls": 24}).stopped and len(server.seen) == 24
    keys["scenario"] |= {"timeout": 99}
    runs = sweep(tmp_path, **keys, limits={"calls": 30}, scores=True).runs
    assert [(row["status"], row["success"]) for row in runs] == [("ok", 1), ("ok", 1)]
    replayed = [model_tapes.replay(tape) for tape in tmp_path.glob("tapes/*")]
    assert sorted(row["scenario"] for row in replayed) == [row["scenario"] for row in runs]
    assert all(
        not model_tapes.differing_columns(one, row)
        for one in replayed
        for row in runs
        if one["scenario"] == row["scenario"]
    )
    assert len(server.seen) == 30 and runs[0].get("score") is None


def test_a_dry_run_calls_neither_a_model_nor_a_policy(server, tmp_path):
    config = SMALL | {"seeds": 3, "agent": model(server)}
    (tmp_path / "c.yaml").write_text(dump_yaml(config))
    print_dry_run(tmp_path / "c.yaml", tmp_path / "out", None, None, Console(file=(said := io.StringIO()), width=200))
    assert re.search(r"total +120 +120 +[\d,]+ +\$0\.\d\d", said.getvalue()) and not server.seen
    called = []
    print_dry_run(SMALL | {"agent": {"policy": called.append}}, tmp_path / "out", None, None, Console(file=said))
    assert not called and not (tmp_path / "out").exists()


@pytest.mark.parametrize("force", ["prompt", "branch"])
def test_a_model_can_take_the_steps_itself(server, tmp_path, force):
    schedule = {"kind": "periods", "read": 9, "write": 1, "write_kind": "append"}
    (row,) = sweep(tmp_path, agent=model(server, force=force), bandits=schedule, turns=11).runs
    assert (row["calls"], row["reads"], row["writes"], row["success"]) == (24, 2, 11, 1)
    acting = [whole_prompt(seen) for seen in server.seen if not seen.request.tools]
    assert "password is" not in acting[8] and "Minute 5" in acting[8] and "memory:1001" not in acting[10]
    assert not model_tapes.differing_columns(model_tapes.replay(next(tmp_path.glob("tapes/*"))), row)


def test_a_model_can_summarise_what_leaves_its_context_in_japanese(tmp_path):
    (row,) = sweep(tmp_path, agent={"model": "mock", "overflow": "summarise", "language": "ja"}, turns=10).runs
    prompt = list(frames_of(next(tmp_path.glob("tapes/*"))))[-1].calls[0].messages
    assert row["summaries"] == 2 and "直近の4ターン" in prompt[0]["content"] and "<summary>" in prompt[1]["content"]


def test_a_policy_has_a_tape_on_request_from_which_a_model_can_go_on(server, tmp_path):
    sweep(tmp_path / "plain")
    (row,) = sweep(tmp_path, tapes=True, turns=10).runs
    (tape,) = tmp_path.glob("tapes/*")
    assert not model_tapes.differing_columns(model_tapes.replay(tape), row) and not (tmp_path / "plain/tapes").exists()
    assert len(list(examples(frames_of(tape)))) == 10
    assert model_tapes.fork(tape, 9, agent=model(server)).row["success"] == 1 and len(server.seen) == 2


def test_a_learner_is_trained_with_a_policy_and_never_with_a_model(tmp_path):
    job = TrainingJob(tmp_path / "warm.json", 1500, 0, overwrite=True)
    job.scheduler(scenarios_of(None, SMALL), "default")
    cold, warm = sweep(tmp_path / "out", bandits=["default", {"warm_start": str(job.out)}]).runs
    assert warm["mean_reward"] > cold["mean_reward"] and warm["training_turns"] == 1500
    with pytest.raises(UserError, match="needs a `policy`"):
        job.scheduler(scenarios_of(None, SMALL | {"agent": {"model": "mock"}}), "default")


def test_a_tape_cannot_have_a_librarys_function_called(tmp_path):
    sweep(tmp_path, tapes=True, turns=2)
    (tape,) = tmp_path.glob("tapes/*")
    text = tape.read_text().replace(PASSWORD["env"], "posix:mkdir")
    tape.write_text(text.replace('"env_args":{}', f'"env_args":{{"path":"{tmp_path / "made"}"}}'))
    with pytest.raises(UserError, match="neither your own code"):
        model_tapes.replay(tape)
    assert not (tmp_path / "made").exists()


def test_a_folders_own_config_gives_the_same_sweep(tmp_path):
    sweep(tmp_path, agent=[POLICY, {"model": "mock"}], turns=5, episodes_csv=True)
    plan = load_plan(tmp_path / "config.yaml")
    assert [(plan.is_taped(group), plan.scored_on(group)) for group in plan.groups] == [(False, None), (True, None)]
    before = (tmp_path / "summary.csv").read_bytes()
    run_sweep(tmp_path / "config.yaml", tmp_path, workers=1)
    assert (tmp_path / "summary.csv").read_bytes() == before
    setup = read_setup(tmp_path)
    assert "TestPassword-v0" in setup.scenarios["password"].words.setting and POLICY["policy"] in setup.models.values()


@pytest.mark.parametrize(("old", "new", "part"), [('"go"', '"stop"', "agent's code"), ("1.0", "2.0", "task's code")])
def test_an_edited_policy_or_environment_is_not_mixed_with_old_runs(tmp_path, monkeypatch, old, new, part):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    env, policy = f"world_{part[0]}", f"policy_{part[0]}"
    files = {
        env: "class E:\n def reset(self, seed): return 'a', {}\n def step(self, a): return 'a', 1.0, True, False, {}",
        policy: 'def act(prompt): return "go"',
    }
    for edited in (False, True):
        for name, code in files.items():
            (tmp_path / f"{name}.py").write_text(code.replace(old, new) if edited else code)
        keys = {"scenario": {"env": f"{env}:E"}, "agent": {"policy": f"{policy}:act"}, "tapes": True, "turns": 2}
        if edited:
            with pytest.raises(UserError, match=part):
                sweep(tmp_path / "out", **keys)
        else:
            assert sweep(tmp_path / "out", **keys).runs[0]["success"] == 1


CAUSES = {
    "raises": r"step\(\) of .*Faulty raised ZeroDivisionError: division by zero",
    "exits": "raised SystemExit: 3",
    "sleeps": r"step\(\) of .* timed out: it hung for 0.3 seconds, at line \d+ of .*worlds.py",
    "spins": "timed out",
    "four values": r"must return \(observation, reward, terminated, truncated, info\), not tuple",
    "numbers": r"text \(a str\) as its observation, not list: \[1, 2\]",
    "long": "200,001 characters",
    "nan": "reward from .* must be a finite number, not nan",
    "text reward": "must be a finite number, not '1'",
    "flags": "True or False as terminated",
    "no info": "a dict as its info, not NoneType",
    "one action": r"a list of texts as info\['valid_actions'\]",
    "action numbers": r"a list of texts as info\['admissible_commands'\]",
    "features": "the feature 'x' must be a finite number",
}
OF_THE_PROCESS = {"backtracks": "hung for 0.3 seconds in native code", "crashes": r"process died.*EXIT\(7\)"}


def faulty(*arguments):
    return {"env": f"{WORLDS}:Faulty", "timeout": 0.3, "env_args": [*arguments, {}]}


def check_causes(runs, causes):
    assert [row["status"] for row in runs] == ["failed"] * len(causes) + ["ok"] and runs[-1]["success"] == 1
    for row, cause in zip(runs, causes, strict=False):
        assert re.search(cause, row["error"]), row["error"]


def test_a_faulty_environment_fails_only_its_own_run(tmp_path):
    assert FAULTS.keys() == CAUSES.keys() | OF_THE_PROCESS.keys()
    elsewhere = [{"fault": "raises", "where": "make"}, {"fault": "numbers", "where": "reset"}]
    runs = sweep(tmp_path, faulty(*({"fault": fault} for fault in CAUSES), *elsewhere)).runs
    check_causes(runs, [*CAUSES.values(), "Making .* raised Zero", r"reset\(\) of .* \(observation, info\)"])
    assert "1 / 0" in (tmp_path / "errors.log").read_text()
    frames = [sys._current_frames().get(thread.ident) for thread in threading.enumerate()]
    assert "spin" not in [frame.f_code.co_name for frame in frames if frame]


def test_a_paid_run_that_hangs_leaves_the_others_to_finish(server, tmp_path):
    runs = sweep(tmp_path, faulty({"fault": "spins"}), agent=model(server), turns=10).runs
    check_causes(runs, ["timed out"])
    assert runs[0]["calls"] == 3 and len(server.seen) == 13


@pytest.mark.slow
def test_a_worker_that_crashes_or_freezes_is_replaced(tmp_path):
    runs = sweep(tmp_path, faulty(*({"fault": fault} for fault in OF_THE_PROCESS)), workers=2).runs
    check_causes(runs, OF_THE_PROCESS.values())


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda text: None, r"must return an action as text \(a str\), not NoneType"),
        (lambda text: {}["key"], "The policy .* raised KeyError: 'key'"),
        (lambda text: time.sleep(2), "The policy .* timed out"),
    ],
)
def test_a_faulty_policy_is_named(tmp_path, policy, cause):
    assert re.search(cause, sweep(tmp_path, {"timeout": 0.3}, agent={"policy": policy}).runs[0]["error"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"agent": "scripted"}, "needs a player"),
        ({"agent": f"{WORLDS}:recall"}, "write {policy: "),
        ({"agent": {"policy": f"{WORLDS}:recal"}}, "has no function 'recal'. Did you mean 'recall'"),
        ({"agent": {"policy": "recall"}}, "as module:function"),
        ({"agent": {"policy": f"{WORLDS}:Password"}}, "a plain function"),
        ({"agent": {"policy": f"{WORLDS}:spin"}}, "must take one argument"),
        ({"agent": POLICY | {"model": "mock"}}, "either `model"),
        ({"agent": POLICY | {"force": "prompt"}}, "calls no tools"),
        ({"agent": POLICY | {"temperature": 1}}, "temperature has no effect"),
        ({"agent": {"model": "mock", "rounds": 2}}, "rounds has no effect"),
        ({"scenarios": "classic"}, "cannot play 'classic'"),
        ({"scenarios": {"env": PASSWORD["env"]}}, "Add `task: text`"),
        ({"scenarios": {"task": "text"}}, "env"),
        ({"scenarios": PASSWORD | {"env": f"{WORLDS}:TestPasword-v0"}}, "Did you mean 'TestPassword-v0'"),
        ({"scenarios": PASSWORD | {"env": "nowhere:Env-v0"}}, "cannot import 'nowhere'"),
        ({"scenarios": PASSWORD | {"length": 3}}, "length"),
    ],
)
def test_a_mistake_in_the_config_is_named(keys, cause):
    with pytest.raises(UserError, match=cause):
        load_plan(SMALL | keys)


@pytest.mark.slow
def test_a_policy_is_scored_on_request_and_the_report_shows_it(tmp_path, monkeypatch):
    monkeypatch.setattr(TextScenario, "sample_turns", 20)
    agents, bandits = [POLICY, {"model": "mock"}], [NEVER, "flush"]
    result = sweep(tmp_path, agent=agents, bandits=bandits, scores=True, seeds=2, turns=20, workers=1)
    scores = {(row["agent"], row["bandit"][0]): row.get("score") for row in result.summary}
    assert scores[POLICY["policy"], "n"] < scores[POLICY["policy"], "f"] < 1 and scores["mock", "n"] is None
    rewards = {row["reference"]: row["reward"] for row in result.references}
    assert rewards["no-memory"] == 0 < rewards["periods"] < 0.1
    write_report(tmp_path)
    assert "The text environment" in (tmp_path / "report.html").read_text("utf-8")
