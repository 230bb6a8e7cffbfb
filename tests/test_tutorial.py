"""Follows docs/tutorial.md from top to bottom, and checks what its prose says of the results. `-s` shows the output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import bearsword

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"


def follow(folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if language == "sh":
            subprocess.run(["bash", "-exc", text], cwd=folder, env=os.environ | {"PATH": path}, check=True)
        elif language != "text":
            (folder / re.match(r"# (\S+)\n", text)[1]).write_text(text, "utf-8")


def rewards(folder):
    return pd.read_csv(folder / "summary.csv", index_col="bandit")["mean_reward"]


@pytest.mark.slow
def test_the_tutorial_runs_and_says_what_happens(tmp_path):
    follow(tmp_path)

    first, fitted = rewards(tmp_path / "results/sweep"), rewards(tmp_path / "results/fitted")
    assert first["no-memory"] < first["each-turn"] < min(first["flush"], first["default"])
    assert fitted["each-turn"] - fitted["no-memory"] < first["each-turn"] - first["no-memory"]
    assert fitted["default"] > fitted["each-turn"]

    given, found = (
        yaml.safe_load((tmp_path / name).read_text("utf-8"))["scenarios"][0] for name in ("pilot.yaml", "fitted.yaml")
    )
    for trait in ("with_evidence", "without_evidence", "note_harm"):
        assert found[trait] == pytest.approx(given[trait], abs=0.05)

    trial = bearsword.evaluate(tmp_path / "memory.db", final=True)
    assert trial.cost.verdict == "better" and trial.net.verdict != "worse"
