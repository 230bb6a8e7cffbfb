"""A limit binds whatever becomes of a request, and stays bound on a rerun."""

import socket
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.agents.llm.budget import Budget, LimitError, Limits
from bearsword.agents.llm.messages import ModelError, Reply, Request, RequestError
from bearsword.agents.llm.providers.prices import price, require_prices
from bearsword.agents.llm.session import Session
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.experiments.model_tapes import fork, replay
from bearsword.experiments.sweep import run_sweep
from bearsword.memory.store import NoteStore
from bearsword.support.errors import SetupError, UserError
from tests.agents.llm.loopback import Call, Fail, Hang, Raw, Say
from tests.agents.llm.test_providers import ANSWER, agent_on
from tests.workflows.test_commands import LOOP, bearsword, through

A_CENT_A_CALL = {"price": {"input": 0, "output": 10}, "max_tokens": 1000}
RESPONSES = {"model": "openai/responses/gpt-5.6"}
NO_USAGE = Raw(200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": "Hmm."}}]})


def spend(server, wire="openai", **settings):
    with pytest.raises(LimitError) as caught, agent_on(server, wire, **settings) as agent:
        for _ in range(20):
            agent.perform(ANSWER)
    return str(caught.value)


@pytest.mark.parametrize("fault", [Hang(1), Fail(500), Fail(429)])
def test_every_attempt_is_a_call_on_a_rerun_too(server, fault, waits, tmp_path):
    server.answer = lambda seen: fault
    for limit in (3, 3, 4):
        spend(server, limits=Limits(calls=limit), timeout=0.15 if fault == Hang(1) else 60, tape=tmp_path / "t.jsonl")
        assert len(server.seen) == limit or (fault == Hang(1) and len(server.seen) < limit)
    assert len(waits) == 4  # One after each attempt, whether or not it reached the server in time.


@pytest.mark.parametrize(
    ("wire", "reply", "more"),
    [
        ("gemini", Call("answer", "{"), {}),
        ("openai", Say(), RESPONSES),
        ("openai", NO_USAGE, {}),
        ("openai", Fail(504), {}),
        ("openai", Fail(400, "tool_use_failed"), {}),
    ],
)
def test_a_request_with_no_known_usage_costs_its_most(server, wire, reply, more, waits, tmp_path):
    server.answer = lambda seen: reply
    for _ in range(2):
        said = spend(server, wire, limits=Limits(cost=0.045), tape=tmp_path / "t.jsonl", **A_CENT_A_CALL, **more)
        assert len(server.seen) == 4 and "$0.0400 of $0.0450" in said and "there were 4" in said


def test_a_refused_wish_is_a_call_and_uses_no_tokens(server):
    server.script.append(Fail(400, "No such field."))
    budget = Budget(Limits(calls=1))
    spend(server, limits=budget, tool_calls="json")
    assert len(server.seen) == 1 and budget.spent == {"calls": 1, "tokens": 0, "cost": 0}


def test_a_server_that_is_not_running_uses_no_tokens(server, wire, waits):
    budget = Budget(Limits())
    with socket.socket() as deaf, pytest.raises(ModelError):
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        agent_on(server, wire, api_base=address, limits=budget, retries=1).perform(ANSWER)
    assert budget.spent == {"calls": 2, "tokens": 0, "cost": 0}


def test_each_attempt_at_an_embedding_is_a_call(server, waits, tmp_path):
    server.embedding_faults += [Fail(500)] * 9
    more = {"embedder": "openai/text-embedding-3-small", "limits": Limits(calls=2), "tape": tmp_path / "t.jsonl"}
    for _ in range(2):
        with pytest.raises(LimitError), agent_on(server, **more) as agent:
            agent.search.semantic("sword", 1)
    assert len(server.embedding_faults) == 7


def test_an_environment_counts_its_retries(server, waits):
    server.answer = lambda seen: Fail(503)
    env = gymnasium.make("BearSword/Memory-v0", agent=server.settings(limits={"calls": 3}))
    env.reset(seed=0)
    with pytest.raises(LimitError):
        env.step(0)
    assert len(server.seen) == 3


def test_a_fork_counts_its_retries_on_a_rerun_too(server, waits, tmp_path):
    run_sweep(
        out=tmp_path, agent={"model": "mock"}, seeds=1, turns=2, scenarios="classic", bandits="uniform", workers=1
    )
    server.answer = lambda seen: Fail(503)
    agent = {key: value for key, value in server.settings().items() if key != "embedder"}
    for _ in range(2):
        with pytest.raises(LimitError):
            fork(next(tmp_path.glob("tapes/*.jsonl")), 2, agent=agent, limits=Limits(calls=3))
    assert len(server.seen) == 3


def test_a_sweep_that_is_never_answered_spends_its_limit_once(server, waits, tmp_path):
    server.answer = lambda seen: Fail(504)
    small = {"seeds": 1, "turns": 1, "scenarios": "classic", "bandits": {"kind": "fixed", "arm": 0}}
    for _ in range(3):
        with suppress(UserError):
            run_sweep(small, tmp_path, agent=server.settings(), limits={"calls": 8})
    assert len(server.seen) == 8


@pytest.mark.parametrize("command", [["workflow", "run", "loop.yaml"], ["research", "Bears?", "--docs", "docs"]])
def test_a_command_counts_its_retries_on_a_rerun_too(server, command, waits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop.yaml").write_text(LOOP)
    Path("docs").mkdir(), Path("docs/bears.txt").write_text("Bears sleep.")
    server.answer = lambda seen: Fail(503)
    for _ in range(2):
        with pytest.raises(LimitError):
            bearsword(*command, *through(server), "--max-calls", 3)
    assert len(server.seen) == 3


def test_a_tape_with_failed_requests_replays(server, waits, tmp_path):
    server.script += [Fail(500), Fail(429)]
    result = run_sweep(out=tmp_path, agent=server.settings(), seeds=1, turns=2, scenarios="classic", bandits="uniform")
    assert replay(next(tmp_path.glob("tapes/*.jsonl")))["calls"] == result.runs[0]["calls"] == len(server.seen) - 2


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["known", "estimated", "lost", "turned away", "killed"]), max_size=8))
def test_a_tape_gives_back_what_was_spent(outcomes):
    class Backend:
        def complete(self, request):
            return session._pay(Reply(None, 100, 50, 0.5), send)

    def send():
        if outcome == "killed":
            raise KeyboardInterrupt
        if outcome in ("lost", "turned away"):
            raise RequestError(may_be_billed=outcome == "lost")
        return Reply({"role": "assistant"}, 10, 5, 0.25, estimated=outcome == "estimated")

    with tempfile.TemporaryDirectory() as folder:
        live, again = Budget(Limits(cost=10)), Budget(Limits())
        tape = Tape(Path(folder) / "t.jsonl")
        session = Session(ModelSettings.of(model="any"), None, NoteStore(), tape, live)
        session._chat_model = Backend()
        for outcome in outcomes:  # noqa: B007
            with suppress(RequestError, KeyboardInterrupt):
                session.complete(Request([]))
        again.add_tape(tape.path)
    tokens = sum({"known": 15, "turned away": 0}.get(outcome, 150) for outcome in outcomes)
    assert again.spent == live.spent and (live.spent["calls"], live.spent["tokens"]) == (len(outcomes), tokens)


@pytest.mark.parametrize(
    ("keys", "limits", "asks_for"),
    [
        ({"model": "openai/my-own"}, {}, "`price"),
        ({"model": "openai/my-own", "api_base": "https://example.invalid/v1"}, {}, "`price"),
        ({"model": "openai/my-own", "api_base": "http://localhost.example.invalid"}, {}, "`price"),
        ({"model": "openai/my-own", "api_base": "http://127.0.0.1:1"}, {"cost": 0.1}, "`price"),
        ({"model": "hosted_vllm/gpt-4o-mini", "api_base": "https://example.invalid/v1"}, {}, "`price"),
        ({"model": "ollama_chat/big:120b-cloud"}, {}, "`price"),
        ({"model": "mock", "embedder": "openai/my-own"}, {}, "`embedder_price"),
        ({"model": "mock", "embedder": "openai/my-own", "embedder_price": {"input": 1, "output": 0}}, {}, None),
        ({"model": "openai/my-own", "api_base": "http://[::1]:1"}, {"calls": 5}, None),
        ({"model": "openai/my-own"}, {"cost": "unlimited"}, None),
        ({"model": "openai/my-own", "price": {"input": 0, "output": 0}}, {"cost": 0.1}, None),
        ({"model": "ollama_chat/my-own"}, {}, None),
        ({"model": "gpt-4o-mini"}, {"cost": 0.1}, None),
    ],
)
def test_a_price_is_needed_wherever_a_limit_on_cost_is_meant(keys, limits, asks_for):
    with pytest.raises(SetupError, match=asks_for) if asks_for else nullcontext():
        require_prices(ModelSettings.of(**keys), Limits(**limits))


def test_an_unpriced_model_is_refused_before_any_request(server):
    with pytest.raises(SetupError, match="no listed price"):
        agent_on(server, model="openai/my-own", limits=Limits(cost=0.1)).perform(ANSWER)
    assert not server.seen


def test_a_dearer_tier_is_priced():
    plain, fast = (ModelSettings.of(model="openai/gpt-5.6", options=one) for one in ({}, {"service_tier": "priority"}))
    assert price(fast, 1000, 1000) > price(plain, 1000, 1000) and price(plain, 400_000, 0) > 400 * price(plain, 1000, 0)


@pytest.mark.parametrize("options", [{"fallbacks": ["openai/other"]}, {"extra_body": {"n": 9}}, {"num_predict": -1}])
def test_options_that_would_pass_the_limits_are_refused(server, options):
    with pytest.raises(SetupError, match="from `options`"):
        agent_on(server, options=options).perform(ANSWER)
    assert not server.seen


@pytest.mark.parametrize(
    ("wire", "more"), [("openai", {}), ("anthropic", {}), ("gemini", {}), ("ollama", {}), ("openai", RESPONSES)]
)
def test_a_model_that_is_always_cut_off_is_stopped_with_the_cause(server, wire, more, tmp_path):
    server.answer = lambda seen: Say(cut_off=True)
    for _ in range(2):
        with pytest.raises(SetupError, match="8 of its replies were cut off at `max_tokens`"):
            spend(server, wire, tape=tmp_path / "t.jsonl", **more)
        assert len(server.seen) == 8


def test_a_few_cut_off_replies_are_only_counted(server):
    server.script += [Say("Let me th", cut_off=True)] * 4
    agent = agent_on(server)
    assert [agent.perform(ANSWER).tool for _ in range(3)] == [None, "answer", "answer"]
    assert agent.counts.cut_off_replies == 4


@pytest.mark.parametrize(("good", "tries"), [(0, 5), (1, 20)])
def test_a_model_that_completes_no_steps_is_stopped_and_its_tape_replays(server, good, tries, tmp_path):
    def play(tape, steps):
        with agent_on(server, tool_calls="json", tape=tape) as agent:
            return [agent.perform(ANSWER).tool for _ in range(steps)]

    server.answer = lambda seen: Say("No.") if len(server.seen) > good else None
    with pytest.raises(ModelError, match=f"no step in its last {tries} tries"):
        play(tmp_path / "t.jsonl", 30)
    assert len(server.seen) == good + tries
    assert play(Tape(tmp_path / "t.jsonl", replay_only=True), good + tries).count(None) == tries
