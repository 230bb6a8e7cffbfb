import csv
import json
import os
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from bearsword.agents.llm.budget import LimitError
from bearsword.agents.llm.tape_format import read_events
from bearsword.cli.tape import app
from bearsword.experiments.sweep import run_sweep
from bearsword.support.errors import UserError
from tests.agents.llm.scripts import ACT, calls, prose, scripted

HOSTILE = '</script><img src=x onerror="document.title=1">[bold]\x1b[31m{{ 7*7 }}'
CONFIG = {"seeds": 1, "turns": 12, "scenarios": [{"name": "=../迷路", "episode_turns": 5}], "bandits": ["thompson"]}


def tape_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows_of(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def turns_of(path):
    return [event for event in read_events(path) if event["type"] == "turn"]


@pytest.fixture
def tape(tmp_path):
    run_sweep(CONFIG, tmp_path / "out", workers=1, agent={"model": "mock"})
    (path,) = tmp_path.glob("out/tapes/*.jsonl")
    return path


@pytest.fixture
def own_tape(tmp_path):
    """A task with no maze, whose model errs twice and writes markup."""
    note = calls(("memory_new", {"title": HOSTILE, "text": HOSTILE}))
    agent, _, _ = scripted(prose(HOSTILE), note, calls(("nope", {})), tape=tmp_path / "own.jsonl")
    with agent:
        agent.force(2), agent.perform(ACT)
    return tmp_path / "own.jsonl"


def test_replay_prints_the_row_of_runs_csv(tape):
    result = tape_command("replay", tape.parents[1])
    (row,), (saved,) = rows_of(result), csv.DictReader((tape.parents[1] / "runs.csv").open(encoding="utf-8"))
    assert row.items() <= saved.items() and row["scenario"] == "'=../迷路" and "identical: 1" in result.stderr


def test_replay_notices_another_row_prompt_or_ending(tape):
    runs, original = tape.parents[1] / "runs.csv", tape.read_bytes()
    runs.write_bytes(runs.read_bytes().replace(b",ok,12,", b",ok,13,"))
    with pytest.raises(UserError, match="differ in turns"):
        tape_command("replay", tape)
    tape.write_bytes(original.replace(b"You are in a maze", b"You are in a daze"))
    with pytest.raises(UserError, match=r"(?s)prompt of call 1.*-You are in a daze.*\+You are in a maze"):
        tape_command("replay", tape)
    tape.write_bytes(original + b'{"type":"extra"}\n')
    with pytest.raises(UserError, match="goes on after"):
        tape_command("replay", tape)
    tape.write_bytes(original[: len(original) // 2])
    assert rows_of(tape_command("replay", tape))[0]["status"] == "stopped"


def test_a_fork_that_changes_nothing_plays_the_same_run(tape):
    assert rows_of(tape_command("fork", tape, "--turn", 7)) == rows_of(tape_command("replay", tape))


def test_a_fork_goes_on_with_another_learner_and_can_be_replayed_and_forked(tape, tmp_path):
    first, second, third = (tmp_path / f"{number}.jsonl" for number in range(3))
    forked = tape_command("fork", tape, "--turn", 5, "--bandit", "{kind: fixed, arm: 7}", "--out", first)
    assert turns_of(first)[:4] == turns_of(tape)[:4] and {turn["arm"] for turn in turns_of(first)[4:]} == {7}
    assert rows_of(tape_command("replay", first)) == rows_of(forked)
    tape_command("fork", first, "--turn", 9, "--bandit", "self", "--turns", 14, "--out", second)
    assert turns_of(second)[:8] == turns_of(first)[:8] and len(turns_of(second)) == 14
    tape_command("fork", second, "--turn", 3, "--out", third)
    assert turns_of(third)[:12] == turns_of(tape)


def test_a_fork_with_another_model_pays_for_its_own_turns_within_its_limit(tape, server):
    settings = server.settings("anthropic")
    options = [
        "--model",
        settings["model"],
        *(f"--setting={key}={settings[key]}" for key in ("api_base", "api_key_env")),
    ]
    with pytest.raises(LimitError, match="calls: 2 of 2"):
        tape_command("fork", tape, "--turn", 11, *options, "--max-calls", 2)
    (row,) = rows_of(tape_command("fork", tape, "--turn", 11, *options))
    (forked,) = tape.parent.glob("forks/*")
    paid = [event for event in read_events(forked) if event["type"] == "call" and event["answer"]["cost"]]
    assert (row["agent"], row["status"]) == (settings["model"], "ok") and len(paid) == len(server.seen)
    with pytest.raises(UserError, match="--setting api_base="):
        tape_command("fork", forked, "--turn", 11)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--turn", 13], "from 1 to 12"),
        (["--turn", 15, "--turns", 20], "holds 12 turns"),
        (["--turn", 2, "--setting", "force=inject"], "cannot change 'force'"),
        (["--turn", 2, "--bandit", "{kind: fixed, arm: [1, 2]}"], "not a grid"),
    ],
)
def test_a_bad_fork_is_refused(tape, options, cause):
    with pytest.raises(UserError, match=cause):
        tape_command("fork", tape, *options)
    assert not list(tape.parent.glob("forks/*"))


def test_no_command_overwrites_a_tape(tape, own_tape):
    before = own_tape.read_bytes()
    for command in (["fork", "--turn", 2, "--out"], ["export", "--out"], ["show", "--html"]):
        with pytest.raises(UserError):
            tape_command(command[0], tape, *command[1:], own_tape)
    assert own_tape.read_bytes() == before


def test_show_prints_the_chosen_turns(tape):
    text = tape_command("show", tape, "--from", 6, "--to", 7).stdout
    assert [line[:17] for line in text.splitlines() if line.startswith("Turn")] == [
        "Turn 6, episode 1",
        "Turn 7, episode 1",
    ]
    assert text.count("▼") >= 2 and "model   command(" in text and "You are in a maze" not in text
    assert "You are in a maze" in tape_command("show", tape, "--to", 1, "--prompts").stdout


def test_a_model_s_text_stays_text_in_the_terminal(own_tape):
    text = tape_command("show", own_tape, "--prompts").stdout
    assert "[bold] [31m" in text and "\x1b" not in text and "result  Error: This step has no tool 'nope'" in text
    with pytest.raises(UserError, match="Run the command or program that wrote it again"):
        tape_command("replay", own_tape)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
def test_a_model_s_text_stays_text_on_the_page(own_tape, tmp_path):
    tape_command("show", own_tape, "--html", tmp_path / "page.html")
    quiet = ["--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update"]
    flags = ["--headless", *quiet, f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "page.html").as_uri() + "#2"]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert ">Step 2</span>" in page and '<summary class="">[memory:1000] &lt;/script&gt;&lt;img' in page
    assert "<img" not in page and "7*7" in page


def test_export_writes_one_example_for_each_sound_call(tape, own_tape):
    def examples(*arguments):
        return [json.loads(line) for line in tape_command("export", *arguments).stdout.splitlines()]

    exported = examples(tape)
    assert len(exported) == sum(event["type"] == "call" for event in read_events(tape))
    for example in exported:
        *earlier, last = example["messages"]
        assert last["tool_calls"][0]["function"]["name"] in {tool["function"]["name"] for tool in example["tools"]}
        assert (earlier[0]["role"], last["weight"]) == ("system", 1) and not any(one.get("weight") for one in earlier)
    assert (len(examples(own_tape)), len(examples(own_tape, "--mistakes"))) == (2, 4)
