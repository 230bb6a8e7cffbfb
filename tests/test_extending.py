"""Follows docs/extending.md in an empty folder, and checks what it says will be printed.

The page's commands are in `bash` blocks, which `.ci/commands` passes over, as they need the page's files.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

PAGE = Path(__file__).parent.parent / "docs/extending.md"
NUMBER = r"\d+\.\d+"


def follow(folder):
    """Each output that the page shows, with what the command before it printed."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    outputs, printed = [], ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if language == "bash":
            printed = subprocess.check_output(["bash", "-ec", text], cwd=folder, env=env, encoding="utf-8")
        elif language == "text":
            outputs.append((text, printed))
        else:
            (folder / re.match(r"# (\S+)\n", text)[1]).write_text(text, "utf-8")
    return outputs


@pytest.mark.slow
def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    outputs = follow(tmp_path)

    assert len(outputs) == 2
    for shown, printed in outputs:
        found = re.search(f"({NUMBER})".join(map(re.escape, re.split(NUMBER, shown))), printed)
        assert found, printed
        # Another kind of CPU may round differently.
        expected = [float(number) for number in re.findall(NUMBER, shown)]
        assert [float(number) for number in found.groups()] == pytest.approx(expected, rel=0.02, abs=0.003)

    runs = pd.read_csv(tmp_path / "results/desk/runs.csv", index_col="bandit")
    assert (runs.loc["greedy", "mean_reward"] < 0).sum() == 6
    assert runs.loc["default", "learned"].str.contains("likelier with a question mark").all()
    assert "greedy-held" in (tmp_path / "results/desk/report.html").read_text("utf-8")
