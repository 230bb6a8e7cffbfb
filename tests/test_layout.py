"""Folders meet only where they say that they do, and a new task needs nothing outside its own."""

import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp

import bearsword

PACKAGE = Path(bearsword.__file__).parent
# These train and save a player of Maze-v0, and the first is an import path of the release.
ABOUT_THE_MAZE = {f"experiments/training/{name}.py" for name in ("player", "ppo_player", "jobs")}


def test_a_folder_is_entered_only_by_what_its_all_declares():
    graph, trespasses = grimp.build_graph("bearsword", cache_dir=None), set()
    for importer in graph.modules:
        for parts in (imported.split(".") for imported in graph.find_modules_directly_imported_by(importer)):
            for depth in range(2, len(parts)):
                folder = ".".join(parts[:depth])
                if not f"{importer}.".startswith(f"{folder}.") and parts[depth] not in import_module(folder).__all__:
                    trespasses.add(f"{importer} imports {'.'.join(parts)}")
    assert not trespasses


def test_no_import_is_part_of_a_cycle():
    """Late imports count, and so do those for type checking."""
    graph = grimp.build_graph("bearsword", cache_dir=None)
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules}).prepare()


def test_only_its_own_folder_and_its_faces_name_the_maze():
    sources = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    naming = {name for name, path in sources.items() if re.search("maze", path.read_text("utf-8"), re.IGNORECASE)}
    elsewhere = {name for name in naming if not name.startswith(("tasks/maze/", "envs/", "cli/"))}
    assert elsewhere == {"__init__.py", "tasks/__init__.py", "tasks/registry.py", *ABOUT_THE_MAZE}


COIN = """
from bearsword.scheduling.play import RESET, Play
from bearsword.tasks.protocol import Column, Description, Scenario

class Coin(Scenario):
    task_name, named, shown = "coin", {"fair": {}, "bent": {"pay": 3}}, Column("heads", "Heads")
    pay: int = 1
    features = property(lambda self: ("lucky",))

    def play(self, agent=None, turns=None):
        return Tosses(self.pay)

    def run_cells(self, totals):
        return {"heads": totals[0]}

    @classmethod
    def describe(cls, keys):
        return Description(f"A coin that pays {keys['pay']}.")

class Tosses(Play):
    width = 1

    def __init__(self, pay):
        self.pay = pay

    def start(self, seed):
        pass

    def advance(self, arm, observation):
        observation[0] = 1
        return self.pay * (arm == 4), False, False, 0, 0, (arm == 4,)
"""
USE = """
import gymnasium, bearsword
from bearsword.experiments.report.setup import read_setup
fixed = {"kind": "fixed", "arm": 4}
result = bearsword.run_sweep(out="out", scenarios="bent", bandits=fixed, seeds=1, turns=5, scores=False)
env = gymnasium.make("BearSword/Memory-v0", task="coin")
env.reset()
print(result.runs[0]["mean_reward"], result.summary[0]["heads"], env.step(4)[1], end=" ")
print(read_setup(result.folder).scenarios["bent"].words.setting)
"""


def edited_copy(folder, file, old, new):
    copy = shutil.copytree(PACKAGE, folder / "bearsword", dirs_exist_ok=True)
    source = (copy / file).read_text("utf-8")
    assert old in source
    (copy / file).write_text(source.replace(old, new), "utf-8")
    return copy


def printed(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).strip()


def test_a_new_task_is_one_folder_and_one_line(tmp_path):
    copy = edited_copy(tmp_path, "tasks/registry.py", "}\nDEFAULT_TASK", '"coin": "coin.scenario:Coin"}\nDEFAULT_TASK')
    (copy / "tasks/coin").mkdir()
    (copy / "tasks/coin/scenario.py").write_text(COIN)
    assert printed(USE, tmp_path) == "3.0 5.0 1 A coin that pays 3."
