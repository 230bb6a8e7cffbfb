import json
import resource
import signal

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.tape_format import read_events
from bearsword.agents.llm.tapes.tape import Tape, TapeEndError, TapeMismatchError
from bearsword.support.errors import UserError
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.scripts import ACT, scripted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def run(tape, turns=4, word="turn", **settings):
    """What was done and counted, and how many calls reached the model."""
    agent, script, done = scripted(tape=tape, context=3, **settings)
    with agent:
        for turn in range(turns):
            agent.situation = f"{word if turn == 2 else 'turn'} {turn} 熊"
            agent.force(5), agent.perform(ACT)
    return (done, agent.counts, list(agent.store)), len(script.requests)


def test_a_tape_holds_each_request_as_it_was_sent(path):
    agent, script, _ = scripted(tape=path, context=2)
    with agent:
        agent.force(11), agent.perform(ACT)
    recorded = [event for event in read_events(path) if event["type"] == "call"]
    assert [(event["messages"], event["tools"]) for event in recorded] == [request[:2] for request in script.requests]
    assert json.loads(path.read_text().splitlines()[0])["format"] == 2


def test_a_replay_calls_no_model_and_changes_no_byte(path):
    result, made = run(path)
    written = path.read_bytes()
    assert made == 12 and run(path) == run(Tape(path, replay_only=True)) == (result, 0)
    assert path.read_bytes() == written
    with pytest.raises(TapeEndError):
        run(Tape(path, replay_only=True), turns=5)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.rstrip(),
        lambda text: text + b"\n \n",
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b"\n", b"\r\n").rstrip(),
    ],
    ids=["no last newline", "blank end", "blank lines", "Windows"],
)
def test_a_tape_that_an_editor_saved_keeps_every_call_and_goes_on(path, saved):
    whole, made = run(path)
    events, lines = list(read_events(path)), path.read_bytes().splitlines(keepends=True)
    first_call = next(number for number, line in enumerate(lines) if json.loads(line)["type"] == "call")
    path.write_bytes(saved(b"".join(lines[: first_call + 1])))
    assert run(path) == (whole, made - 1)
    assert list(read_events(path)) == events


def test_a_tape_cut_anywhere_resumes_and_pays_only_for_the_rest(path):
    result, made = run(path)
    whole = path.read_bytes()
    for size in [0, 9, *range(300, len(whole), len(whole) // 25), whole.index(b"\n") + 1, len(whole) - 1]:
        path.write_bytes(whole[:size])
        kept = whole[: whole.rfind(b"\n", 0, size) + 1].count(b'{"type":"call"')
        assert run(path) == (result, made - kept)
        assert run(path) == (result, 0)


def test_a_full_disk_leaves_a_tape_that_resumes(path, tmp_path):
    result, made = run(tmp_path / "unbroken.jsonl")
    earlier, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, earlier[1]))
    try:
        with pytest.raises(OSError):
            run(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)
        signal.signal(signal.SIGXFSZ, handler)
    resumed, remade = run(path)
    assert resumed == result and 0 < remade < made


def test_the_first_prompt_that_differs_is_shown(path):
    run(path)
    with pytest.raises(TapeMismatchError, match=r"(?s)prompt of call 7.*\n-turn 2 熊\n\+changed 2 熊"):
        run(path, word="changed")


def test_other_settings_and_other_files_are_refused_and_left_alone(path):
    run(path)
    lines = path.read_bytes().splitlines(keepends=True)
    cases = {
        "other settings": lines,
        "format 3": [lines[0].replace(b'"format":2', b'"format":3')],
        "not a tape": [b"my notes"],
    }
    for cause, content in cases.items():
        path.write_bytes(b"".join(content))
        with pytest.raises(UserError, match=cause):
            run(path, force="branch")
        assert path.read_bytes() == b"".join(content)
    path.write_bytes(b"".join([*lines[:4], b"{oops\n", *lines[4:]]))
    with pytest.raises(UserError, match="line 5: the tape is damaged"):
        run(path)


def test_a_second_writer_is_refused(path):
    first, second = Tape(path), Tape(path)
    first.log("mine"), first.flush(), second.log("mine too")
    with pytest.raises(UserError, match="Another process"):
        second.flush()
    assert [event["type"] for event in read_events(path)] == ["mine"]


def test_limits_count_what_the_tape_has_spent(path):
    for _ in range(2):
        with pytest.raises(LimitError):
            run(path, limits=Limits(calls=5))
    assert run(path, limits=Limits(calls=12))[1] == 7


def test_a_recorded_tool_runs_once(path):
    sent = []

    def send(text: str) -> int:
        sent.append(text)
        return len(sent)

    for _ in range(2):
        with Agent("mock", "", tape=path) as agent:
            agent.toolbox.add(agent.recorded(send))
            assert agent.perform(ForcedStep(("send",))).value == "1"
    assert len(sent) == 1
