"""`bearsword fit` finds the traits that the mock was given, and says what tapes cannot tell."""

import json
import shutil
from pathlib import Path
from random import Random

import pytest
from typer.testing import CliRunner

from bearsword import run_sweep
from bearsword.agents.llm.messages import Request, tagged, user
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.cli.main import app
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.fitting.fit import fit
from bearsword.support.errors import UserError
from bearsword.tasks.conversation.fit import ConversationEstimator, Shown
from bearsword.tasks.maze.fit import MazeEstimator, best_actions
from bearsword.tasks.maze.model.mock import choose_action, view_of
from bearsword.tasks.maze.player import Traits

STORED = Path(__file__).parents[1] / "stored"
WALKER = {"slip": 0.2, "distraction": 0.25}
TALKER = {"without_evidence": 0.2, "with_evidence": 0.85, "note_harm": 0.15}
OPEN = "□□□□□"
CROSSING = ["■■□■■", "■■□■■", "□□▼□□", "■■□■■", "■■□■■"]


def pilot(folder, scenario, arms, turns, seeds=1, agent=None):
    bandits = [{"kind": "fixed", "arm": arm, "name": f"arm {arm}"} for arm in arms]
    keys = {"scenarios": scenario, "bandits": bandits, "turns": turns, "seeds": seeds, "turns_csv": False}
    return run_sweep(out=folder, agent={"model": "mock"} | (agent or {}), scores=False, workers=1, **keys).folder


def write_talks(path):
    """Twelve short conversations, in which each question shares a word with several other messages."""
    with path.open("w") as file:
        for talk in range(12):
            codes = [f"{talk}x{number}" for number in range(12)]
            messages = [{"id": code, "speaker": "Ann", "text": f"Locker k{code} holds item{code}."} for code in codes]
            questions = [{"text": f"Locker k{code}?", "answer": f"item{code}", "evidence": [code]} for code in codes]
            print(json.dumps({"id": str(talk), "messages": messages, "questions": questions}), file=file)
    return {"task": "conversation", "name": "lockers", "data": str(path), "context": 3}


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    return pilot(tmp_path_factory.mktemp("maze"), {"name": "classic"} | WALKER, [0, 4], 600)


@pytest.fixture(scope="module")
def talked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk")
    return pilot(folder / "out", write_talks(folder / "talks.jsonl") | TALKER, [0, 4, 10], 288, seeds=2)


def bearsword(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def prompt_of(rows, sword="no", remark="", steps=0):
    view = tagged("view", "\n".join([*rows, "Position: (4, 4)", f"Sword: {sword}", remark]).strip())
    return ParsedPrompt(
        Request([user(f'{view}\n<step ends_with="command" after_memory_steps="{steps}">\nGo.\n</step>')])
    )


def turn_of(prompt, action):
    calls = [{"type": "call", "messages": prompt.request.messages}] if prompt else []
    return [*calls, {"type": "turn", "position": [4, 4], "action": action}]


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "truth", "widest"), [("walked", WALKER, 0.2), ("talked", TALKER, 0.25)])
def test_the_mocks_traits_are_recovered(folder, truth, widest, request):
    (fitted,) = fit(request.getfixturevalue(folder))
    assert fitted.traits.keys() == truth.keys()
    for name, trait in fitted.traits.items():
        assert trait.low < truth[name] < trait.high < trait.low + widest
        assert fitted.keys[name] == pytest.approx(trait.value, abs=1e-4)


def test_a_question_is_one_unit_under_every_schedule_and_seed(talked):
    assert fit(talked)[0].basis == "864 answers to 144 different questions"


@pytest.mark.parametrize("agent", [{"force": "branch", "language": "ja"}, {"force": "inject", "tool_calls": "json"}])
def test_a_flawless_mock_never_slips_however_it_is_prompted(agent, tmp_path):
    (fitted,) = fit(pilot(tmp_path, {"name": "classic", "slip": 0}, [0, 5], 60, agent=agent))
    assert (fitted.keys["slip"], fitted.keys["distraction"], fitted.keys["force"]) == (0, 0, agent["force"])
    assert fitted.trials > 100
    assert fitted.traits["slip"].high > 0


@pytest.mark.parametrize(
    ("prompt", "best"),
    [
        (prompt_of(CROSSING), {"up", "down", "left", "right"}),
        (prompt_of([*CROSSING[:3], "■■■■■", "■■■■■"], steps=1), {"up", "left", "right"}),
        (prompt_of([OPEN, "□□□Ｇ□", "□□▼□□", OPEN, OPEN], steps=2), {"up", "right"}),
        (prompt_of([OPEN, "□□◎Ｇ□", "□□▼□□", OPEN, OPEN], "yes", steps=1), {"fight", "right"}),
        (prompt_of([OPEN, "□□△□□", "□□▼□□", OPEN, OPEN], remark="You moved. A sword is near."), {"take"}),
    ],
)
def test_every_side_of_a_tie_is_right_and_luck_is_allowed_for(prompt, best):
    assert best_actions(prompt) == best
    estimator, traits, rng = MazeEstimator("prompt"), Traits(slip=0.5, distraction=0.3), Random(0)
    (trial,) = estimator.trials(turn_of(prompt, min(best)))
    if len(best) == 4:
        assert trial.condition is None
        return
    hits = sum(choose_action(traits, prompt, view_of(prompt), rng) in best for _ in range(3000))
    assert trial.success
    assert estimator.chance(traits, trial.condition) == pytest.approx(hits / 3000, abs=0.025)


def test_a_failed_move_counts_against_the_model_and_one_made_for_it_does_not():
    prompt = prompt_of([OPEN, "□□Ｇ□□", "□□▼□□", OPEN, OPEN])
    events = [*turn_of(prompt, "none"), *turn_of(None, "up"), *turn_of(prompt, "wait"), *turn_of(prompt, "up")]
    trials = list(MazeEstimator("prompt").trials(events))
    assert [trial.condition and trial.success for trial in trials] == [False, None, False, True]
    assert "no valid action" in trials[0].remark


@pytest.mark.parametrize(
    ("folder", "bandit", "trait", "reason"),
    [
        ("walked", "arm 0", "distraction", "no move came after a forced step"),
        ("walked", "arm 4", "distraction", "slip includes their effect"),
        ("talked", "arm 0", "note_harm", "no other note was ever read"),
    ],
)
def test_what_the_tapes_cannot_tell_stays_at_its_default(folder, bandit, trait, reason, request):
    (fitted,) = fit(request.getfixturevalue(folder), bandits=bandit)
    assert [name for name, one in fitted.traits.items() if one.unidentified] == [trait]
    assert reason in fitted.traits[trait].unidentified
    assert (fitted.keys[trait], fitted.traits[trait].low) == (0, None)


def test_success_with_evidence_needs_some_and_without_needs_a_lack():
    unidentified = ConversationEstimator("data").unidentified
    assert unidentified({Shown(0, 0), Shown(0, 5)}).keys() == {"with_evidence", "note_harm"}
    assert unidentified({Shown(1, 0), Shown(1, 5)}).keys() == {"without_evidence"}
    assert unidentified({Shown(0, 0), Shown(1, 9)}).keys() == {"note_harm"}


def test_notes_cannot_harm_a_model_that_never_answers(tmp_path):
    scenario = write_talks(tmp_path / "talks.jsonl") | {"with_evidence": 0}
    (fitted,) = fit(pilot(tmp_path / "out", scenario, [0, 4], 72))
    assert fitted.traits["note_harm"].unidentified == "every value from 0 to 1 fits these tapes"
    assert fitted.keys["with_evidence"] == 0


def test_each_model_and_scenario_gets_a_scenario_that_runs_as_it_is(walked, talked, tmp_path):
    for folder in (walked, talked):
        shutil.copytree(folder / "tapes", tmp_path / "tapes", dirs_exist_ok=True)
    shutil.copy(next((STORED / "stopped-1" / "tapes").iterdir()), tmp_path / "tapes")
    output = bearsword("fit", tmp_path, "--out", tmp_path / "fitted.yaml")
    assert "mock in lockers: 864 answers" in output
    assert "95% interval" in output
    plan = load_plan(tmp_path / "fitted.yaml")
    assert [agent.scripted for agent in plan.agents] == [True]
    written = {one.name: one.scenario for one in plan.scenarios}
    assert written["mock in classic"].slip == fit(walked)[0].keys["slip"] != WALKER["slip"]
    assert written["mock in lockers"].context == 3
    result = run_sweep(tmp_path / "fitted.yaml", tmp_path / "out", bandits="each-turn", seeds=1, turns=50, scores=False)
    assert [row["status"] for row in result.runs] == ["ok"] * len(written)


def test_tapes_of_one_name_and_other_settings_are_fitted_apart_and_a_copy_counts_once(walked, tmp_path):
    shutil.copytree(walked / "tapes", tmp_path / "tapes")
    for tape in (walked / "tapes").iterdir():
        text = tape.read_text("utf-8")
        (tmp_path / "tapes" / f"short-{tape.name}").write_text(text[: len(text) // 3], "utf-8")
        other = text[: len(text) // 3].replace('"temperature":null', '"temperature":1.0', 1)
        (tmp_path / "tapes" / f"warm-{tape.name}").write_text(other, "utf-8")
    cut_short, whole = sorted(fit(tmp_path, tmp_path / "fitted.yaml"), key=lambda one: one.trials)
    assert whole == fit(walked)[0]
    assert 0 < cut_short.trials < whole.trials / 2
    assert len(load_plan(tmp_path / "fitted.yaml").scenarios) == 2


def test_only_an_unedited_fitted_config_is_replaced(talked, tmp_path):
    out = tmp_path / "fitted.yaml"
    fit(talked, out, bandits="arm 0")
    fit(talked, out)
    out.write_text(edited := out.read_text() + "seeds: 3\n")
    for path in (out, talked / "config.yaml", next((talked / "tapes").iterdir())):
        with pytest.raises(UserError, match="Will not write"):
            fit(talked, path)
    assert out.read_text() == edited


def test_data_that_has_moved_is_fitted_and_named(tmp_path):
    folder = pilot(tmp_path / "out", write_talks(tmp_path / "talks.jsonl"), [0], 48)
    (tmp_path / "talks.jsonl").unlink()
    with pytest.raises(UserError, match=r"needs an edit.*talks\.jsonl"):
        bearsword("fit", folder, "--out", tmp_path / "fitted.yaml")


def test_bad_input_is_named(talked, tmp_path):
    def refused(message, *arguments, **keys):
        with pytest.raises(UserError, match=message):
            fit(*arguments, **keys)

    refused("no folder", tmp_path / "missing")
    refused("holds no tapes", tmp_path)
    refused("is from a sweep", STORED / "workflow-2")
    refused("Did you mean 'arm 10'", talked, bandits=["arm 100"])
    text = next((talked / "tapes").iterdir()).read_text("utf-8")
    (tape := tmp_path / "tape.jsonl").write_text(text.partition("\n")[0] + "\n", "utf-8")
    refused("too short", tmp_path, tmp_path / "fitted.yaml")
    for old, new in ('"extra_notes"', '"other"'), ('"success":1.0', '"success":7'), ('"context":3', '"context":0'):
        tape.write_text(text.replace(old, new), "utf-8")
        refused(r"tape\.jsonl is damaged", tmp_path)
    assert not (tmp_path / "fitted.yaml").exists()
