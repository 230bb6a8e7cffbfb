"""Every command prints on a terminal that knows no UTF-8."""

import io
import shutil
import sys
from pathlib import Path

import pytest

from bearsword import __version__
from bearsword.cli.main import app, main

SWEEP = "{seeds: 2, turns: 9, scores: false, scenarios: [{name: 迷路é}], bandits: uniform, agent: {model: mock}}"
FLOW = "name: 熊é\nsteps: [{tool: memory_new, aux_prompt: 熊}]"


@pytest.fixture(params=["ascii", "cp1252"])
def bearsword(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0, typed=b"", terminal=True):
        screen = io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)
        screen.isatty = lambda: terminal
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["bearsword", *command.split()])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), request.param))
            patch.setattr(sys, "stdout", screen), patch.setattr(sys, "stderr", screen)
            main()
        assert stop.value.code == status, screen.buffer.getvalue()
        return screen.buffer.getvalue().decode(request.param if terminal else "utf-8", "replace")

    return run


def test_version_and_help(bearsword):
    assert bearsword("--version") == f"bearsword {__version__}\n"
    for command in app.registered_commands:
        assert "Usage" in bearsword(f"{command.callback.__name__} --help")
    for group in app.registered_groups:
        for command in group.typer_instance.registered_commands:
            assert "Usage" in bearsword(f"{group.name} {command.name or command.callback.__name__} --help")


def test_a_sweep_and_its_tapes(bearsword):
    Path("熊.yaml").write_text(SWEEP, encoding="utf-8")
    assert "calls" in bearsword("run 熊.yaml --dry-run")
    table = bearsword("run 熊.yaml --workers 1")
    assert "\\u8ff7\\u8def" in table and ("reward ± 95%" in table or "reward +- 95%" in table)
    shutil.copy(min(Path().glob("results/熊/tapes/*")), "tape.jsonl")
    assert "@" in bearsword("tape show tape.jsonl --prompts")
    assert "\\u8ff7\\u8def" in bearsword("tape replay tape.jsonl")
    assert "迷路é," in bearsword("tape replay tape.jsonl", terminal=False)


def test_play_with_keys_that_the_terminal_cannot_spell(bearsword):
    assert bearsword("play --language ja", typed=b"\x81\xff\nup\nquit\n").count("\n> ") == 3


def test_workflows_research_and_errors(bearsword):
    Path("docs").mkdir()
    Path("docs/熊.txt").write_text("迷路の出口には熊がいるので、先に剣を拾う。", encoding="utf-8")
    Path("w.yaml").write_text(FLOW, encoding="utf-8")
    assert bearsword("workflow show w.yaml", terminal=False) == f"{FLOW}\n"
    for command in ("workflow show w.yaml", "workflow run w.yaml", "research 熊 --docs docs --chapters 1", "init 熊"):
        assert "\\u718a" in bearsword(command)
    assert "Error: Cannot read \\u5263" in bearsword("workflow check 剣", status=2)
    assert "No such command" in bearsword("剣", status=2)
