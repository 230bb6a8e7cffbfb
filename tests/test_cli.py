import pytest
from typer.testing import CliRunner

from bearsword.cli.main import app
from bearsword.experiments.config.reader import load_plan
from bearsword.support.errors import UserError


def bearsword(*arguments, typed=""):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def test_init_writes_a_config_that_loads_and_never_overwrites(tmp_path):
    bearsword("init", tmp_path / "sweep.yaml")
    assert len(load_plan(tmp_path / "sweep.yaml").groups) == 16
    with pytest.raises(UserError, match="exists"):
        bearsword("init", tmp_path / "sweep.yaml")


def test_a_person_can_win_a_map(tmp_path):
    (tmp_path / "map.txt").write_text("/S.BG\n")
    output = bearsword(
        "play", "--map", tmp_path / "map.txt", typed="grab it\nup or down\n右に行く\nkill bear\nr\nEast\n"
    )
    assert "Valid actions: up, down" in output
    assert output.endswith("You reached the goal!\n6 turns.\n")


def test_play_never_ignores_its_size(tmp_path):
    (tmp_path / "map.txt").write_text("/S.BG\n")
    with pytest.raises(UserError, match=r"size: .* not 0"):
        bearsword("play", "--size", 0)
    with pytest.raises(UserError, match="no layout"):
        bearsword("play", "--size", 9, "--map", tmp_path / "map.txt")


def test_run_ranks_the_learners_and_says_where_the_files_are(tmp_path):
    config = "{seeds: 8, turns: 2000, scenarios: classic, bandits: [uniform, {kind: default, name: '[red]ours'}]}"
    (tmp_path / "sweep.yaml").write_text(config)
    output = bearsword("run", tmp_path / "sweep.yaml", "--out", tmp_path / "out")
    first, second = (line.split() for line in output.splitlines() if "±" in line and "95%" not in line)
    assert (first[:2], second[:2]) == (["1", "[red]ours"], ["2", "uniform"])
    assert "[red]ours is clearly first." in output
    assert f"The CSV files are in {tmp_path / 'out'}" in output
