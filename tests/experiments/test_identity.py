"""A run's identity follows the code that decides its result, and not what that code says to people."""

import shutil
from pathlib import Path

import pytest

import bearsword
from bearsword.experiments.config.reader import load_plan
from bearsword.support import sources
from bearsword.support.sources import imported_files


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    root = tmp_path_factory.mktemp("copy")
    shutil.copytree(Path(bearsword.__file__).parent, root / "bearsword", ignore=shutil.ignore_patterns("__pycache__"))
    return root


def identities():
    sources.code_version.cache_clear()
    plan = load_plan(scenarios="classic", bandits=["ucb1", "thompson"], agent=["scripted", {"model": "mock"}], turns=9)
    return {f"{group.agent.name} {group.bandit.name}": group.identity for group in plan.groups}


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("tasks/maze/scripted/planner.py", "draw >= focus:", "draw > focus:", ["scripted", "mock"]),
        ("tasks/maze/game/generator.py", "MIN_SIZE = 7", "MIN_SIZE = 9", ["scripted", "mock"]),
        ("scheduling/memory_state.py", "1 if reads else", "0 if reads else", ["scripted", "mock"]),
        ("support/chance.py", "np.uint64(30)", "np.uint64(29)", ["scripted", "mock"]),
        ("bandits/ucb1.py", "bound > top", "bound >= top", ["ucb1"]),
        ("agents/llm/enforcer.py", "PATIENCE = 2", "PATIENCE = 3", ["mock"]),
        ("tasks/maze/game/text.py", "A wall is in the way.", "A wall blocks you.", ["mock"]),
        ("tasks/maze/game/source.py", "The map cannot be won", "Nobody can win this map", ["mock"]),
        ("tasks/maze/game/actions.py", '" ".join', '"  ".join', ["mock"]),
        ("tasks/maze/model/player.py", "See the current view again.", "Look around.", ["mock"]),
        ("tasks/maze/model/player.py", "You have already acted this turn.", "Wait for your turn.", ["mock"]),
        ("experiments/config/workflows.py", "STEPS_A_TURN = 500", "STEPS_A_TURN = 5", ["mock"]),
        ("support/errors.py", "Did you mean", "Perhaps you meant", []),
        ("experiments/results/terminal.py", "The CSV files are in", "See", []),
        ("tasks/maze/description.py", "a move slips", "a move goes astray", []),
    ],
)
def test_an_edit_changes_just_the_runs_that_it_could(copy, monkeypatch, file, old, new, changed):
    monkeypatch.setattr(sources, "_ROOT", copy)
    before, path = identities(), copy / "bearsword" / file
    source = path.read_text("utf-8")
    assert old in source
    path.write_text(source.replace(old, new), "utf-8")
    after = identities()
    path.write_text(source, "utf-8")
    sources.code_version.cache_clear()
    assert {run for run in before if before[run] != after[run]} == {
        run for run in before if set(run.split()) & set(changed)
    }


def test_the_separator_in_a_notes_title_counts(copy, monkeypatch):
    def identity():
        sources.code_version.cache_clear()
        return load_plan(scenarios="conversation", bandits="uniform").groups[0].identity

    monkeypatch.setattr(sources, "_ROOT", copy)
    before, path = identity(), copy / "bearsword/tasks/conversation/corpus.py"
    path.write_text(path.read_text("utf-8").replace('" ".join', '" / ".join', 1), "utf-8")
    after = identity()
    sources.code_version.cache_clear()
    assert [part for part in before if before[part] != after[part]] == ["the simulation's code"]


def test_a_module_counts_though_it_shares_its_name_with_plumbing(tmp_path):
    for name, source in ("task/rules", "import bearsword.task.files, bearsword.support.files"), ("task/files", ""):
        (tmp_path / "bearsword" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"bearsword/{name}.py").write_text(source)
    (tmp_path / "bearsword/support").mkdir()
    (tmp_path / "bearsword/support/files.py").touch()
    found = imported_files(tmp_path, ["bearsword.task.rules"], ours=True)
    assert list(found) == ["bearsword.task.rules", "bearsword.task.files"]
