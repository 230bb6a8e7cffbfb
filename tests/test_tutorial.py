"""Follows docs/tutorial.md from top to bottom, and checks what its prose says of the results. `-s` shows the output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bearsword

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"


def wording(text):
    """Without the figures, which move with the learner's tuning."""
    return " ".join(re.sub(r"[-+±]?\d[\d,.]*", " ", text).split())


def follow(folder):
    """Returns all that was printed. Each line that the page quotes must come from the commands just before it."""
    env, outputs = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}, []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if language == "sh":
            done = subprocess.run(["bash", "-ec", text], cwd=folder, env=env, capture_output=True, encoding="utf-8")
            print(text, done.stdout, sep="\n")
            assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
            outputs.append(done.stdout)
        elif language == "text":
            assert [line for line in text.splitlines() if wording(line) not in wording(outputs[-1])] == []
        else:
            (folder / re.match(r"# (\S+)\n", text)[1]).write_text(text, "utf-8")
    return "".join(outputs)


@pytest.mark.slow
def test_the_tutorial_runs_and_says_what_happens(tmp_path):
    printed = follow(tmp_path)

    audit = pd.read_csv(tmp_path / "audit/summary.csv", index_col="policy")
    kept, tokens = audit["use_kept"], audit["relative_tokens"]
    assert list(audit.index[audit["recommended"].astype(bool)]) == ["default"]
    assert kept["first-turn"] < 0.75 and min(kept["threshold"], kept["default"]) > 0.95
    assert 0.2 < tokens["default"] < 0.5 < tokens["threshold"] < 0.7 and 4 < tokens["full-context"] < 6

    emails = re.findall(r"(\w+): (\d+) of (\d+) emails", printed)
    assert [side for side, _, _ in emails] == ["baseline", "baseline", "learner"]
    assert all(int(right) > 0.97 * int(asked) > 300 for _, right, asked in emails)

    trial = bearsword.evaluate(tmp_path / "memory.db", final=True)
    assert trial.shadow.use_kept.low > 0.95 and 0.1 < trial.shadow.tokens.value < 0.4
    assert trial.savings.verdict != "fallen" and trial.savings.use_kept.value > 0.9
    assert 0.2 < trial.savings.tokens.value < 0.5
    assert (trial.cost.verdict, trial.tokens.verdict, trial.notes_used.verdict) == ("better", "better", "unclear")
    assert trial.notes_used.difference.low > -0.1
    with bearsword.Scheduler(tmp_path / "memory.db") as scheduler:
        assert scheduler.paused and scheduler.settings.share == 0.5
