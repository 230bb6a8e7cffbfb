"""The two outside environments. `.ci/textworld` installs what the second needs."""

from pathlib import Path

import pytest

from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.sweep import run_sweep

CONFIGS = Path(__file__).parents[3] / "configs"
BANDITS = ["flush", {"kind": "fixed", "arm": 0}]


@pytest.mark.slow
def test_minigrids_cue_is_remembered_only_through_a_note(tmp_path):
    pytest.importorskip("minigrid")
    flush, never = run_sweep(CONFIGS / "minigrid.yaml", tmp_path, workers=1, seeds=1, turns=700, bandits=BANDITS).runs
    assert flush["episodes"] == never["episodes"] > 40 and flush["unlisted_actions"] == 0
    assert flush["success"] > 0.95 and 0.3 < never["success"] < 0.7


@pytest.mark.slow
def test_kept_notes_shorten_the_way_to_textworlds_coin(tmp_path):
    pytest.importorskip("textworld")
    flush, never = run_sweep(CONFIGS / "coin-collector.yaml", tmp_path, workers=1, seeds=1, bandits=BANDITS).runs
    assert flush["success"] == never["success"] == 1 and flush["episodes"] > 1.2 * never["episodes"] > 40
    assert len(load_plan(CONFIGS / "outside-coins.yaml").scenarios) == 2
