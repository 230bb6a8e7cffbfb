"""Small sweeps over every kind of learner, agent and scenario give the same files, to the byte.

A change that is meant to move a result raises its task's version, and then runs this file to rewrite the hashes.
"""

import hashlib
import json
import os
import tempfile
from pathlib import Path

import pytest

from bearsword import run_sweep

ROOT = Path(__file__).parents[2]
HASHES = Path(__file__).with_name("golden.json")

DISCOVERY = {"kind": "discovery", "name": "default"}
KINDS = ["uniform", "fixed", "rates", "periods", "rule", "epsilon-greedy", "ucb1", "kl-ucb", "thompson"]
KINDS += ["thompson-beta", "exp3", "linucb", "lin-thompson", "memcon", "history-original", "history-credit", DISCOVERY]
MAZES = ["classic", "large", "large-map", "small-notes", "unreliable", "distracting", "no-need", "shrinking"]
MAZES += ["goal-only", "irregular", "nearly-free", "tiny-context", "poor-summaries", "branched"]
OWN_LEARNER = "examples.explore_first:ExploreFirst"
WRAPPED = [
    {"kind": "thompson", "arm_set": ["factored", "rates", "periods", "rules"], "hold": [1, 7]},
    {"kind": "rule", "revisit": 2, "read_count": 2, "write": 5, "write_kind": "Append"},
    {"kind": OWN_LEARNER, "arm_set": ["joint", "rules"], "hold": 3},
]
PLAIN = {"name": "plain", "means": [0.2, 0.7, 0.5]}
CHANGING = {"base": "large", "change_turn": 150, "later_context": 3, "reward": ["Original", "goal"]}
SWEEPS = {
    "learners": {"scenarios": ["classic", PLAIN, "irregular"], "bandits": [*KINDS, *WRAPPED]},
    "scenarios": {"scenarios": [*MAZES, CHANGING], "bandits": [DISCOVERY, "ucb1"]},
    "default": {"scenarios": ["large", "conversation"], "bandits": ["default"], "turns": 900},
    "scores": {"scenarios": [{"base": "shrinking", "change_turn": 150}], "bandits": ["ucb1", "rule"], "scores": True},
    "plain": {"scenarios": [PLAIN], "bandits": ["ucb1", OWN_LEARNER]},
    "agents": {"agent": ["scripted", "examples.trail_agent:TrailAgent"], "bandits": [DISCOVERY, OWN_LEARNER]},
    "mock": {
        "agent": {"model": "mock", "force": ["prompt", "inject", "branch"], "quiz": True, "overflow": "summarise"},
        "bandits": [DISCOVERY, "uniform", "workflow:main", "self", "configs/workflows/learned.yaml"],
        "scenarios": [{"base": "classic", "episode_turns": 15}],
        "turns": 20,
    },
}


def hashes(name, folder):
    common = {"seeds": 2, "turns": 450, "scenarios": "large", "scores": False, "turns_csv": True, "episodes_csv": True}
    assert not run_sweep(common | SWEEPS[name], folder, workers=1).failures
    files = sorted(path for pattern in ("*.csv", "tapes/*", "workflows/*") for path in folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): hashlib.sha256(body(path)).hexdigest()[:16] for path in files}


def body(path):
    """A tape's header names the release."""
    return path.read_bytes().partition(b"\n")[2] if path.suffix == ".jsonl" else path.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", SWEEPS)
def test_the_files_are_as_they_were(name, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert hashes(name, tmp_path) == json.loads(HASHES.read_text())[name]


if __name__ == "__main__":
    os.chdir(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        HASHES.write_text(json.dumps({name: hashes(name, Path(scratch, name)) for name in SWEEPS}, indent=1) + "\n")
