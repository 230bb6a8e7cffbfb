"""The agent through real LiteLLM, against a loopback server in each provider's format."""

import time
import traceback
from email.utils import formatdate

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.settings import EXAMPLE_MODEL
from bearsword.support.errors import SetupError
from bearsword.tools import Tool
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.loopback import KEY, KEY_VARIABLE, Call, Fail, Hang, Say, TooLong

pytestmark = pytest.mark.filterwarnings("ignore:.* `ReadOnly` qualifier")

ANSWER = ForcedStep(("answer",))


def answer(text: str) -> str:
    """Give the answer."""
    return f"Got {text}."


def agent_on(server, wire="openai", **settings):
    return Agent(task="Answer.", tools=[Tool.of(answer, hidden=True)], **server.settings(wire, **settings))


def test_a_conversation_is_sent_back_whole_with_its_signatures(server, wire):
    agent = agent_on(server, wire, context=3)
    for arm in (2, 4, 11, 7):
        agent.force(arm)
        assert agent.perform(ANSWER).tool == "answer"
    counts = agent.counts
    assert not server.refusals
    assert any(message["role"] == "tool" for message in server.seen[-1].request.messages)
    assert (counts.completed_reads, counts.completed_writes, counts.calls) == (6, 4, 14)
    assert (counts.prompt_tokens, counts.completion_tokens) == (14_000, 280)
    assert counts.cost is None if wire == "ollama" else counts.cost > 0


def test_a_model_that_ignores_tool_choice_is_asked_for_json(server, wire):
    server.answer = lambda seen: None if seen.request.schema else Say("I would rather chat.")
    agent = agent_on(server, wire)
    assert agent.perform(ANSWER).tool == "answer"
    assert (agent.counts.prose_replies, agent.counts.json_fallbacks, agent.counts.calls) == (3, 1, 4)
    assert [seen.request.insist for seen in server.seen] == [False, False, wire != "ollama", False]
    server.answer = None
    assert agent.perform(ANSWER).tool == "answer"
    assert not server.refusals


def test_malformed_unknown_and_empty_replies_do_not_poison_the_conversation(server, wire):
    agent = agent_on(server, wire)
    for bad in (Call("answer", '{"text": '), Call("/sys/answer", {}), Say(), Call("answer", {"txt": 1})):
        server.script.append(bad)
        assert agent.perform(ANSWER).tool == "answer"
    counts = agent.counts
    assert (counts.calls, counts.unknown_tools, counts.bad_arguments + counts.empty_replies) == (8, 1, 3)
    assert not server.refusals


def test_an_overflow_halves_the_context(server, wire):
    agent = agent_on(server, wire)
    for _ in range(4):
        agent.perform(ANSWER)
    server.script.append(TooLong())
    assert agent.perform(ANSWER).tool == "answer"
    assert [len(seen.request.messages) for seen in server.seen[-2:]] == [14, 8]
    assert agent.counts.overflows == 1


def test_a_prompt_that_never_fits_fails_the_run(server):
    server.answer = lambda seen: TooLong()
    with pytest.raises(ModelError, match="too long"):
        agent_on(server).perform(ANSWER)
    assert len(server.seen) == 1


def test_transient_errors_wait_as_the_server_asks_or_back_off(server, wire, waits):
    server.script += [Fail(429, retry_after="7"), Fail(500), Fail(503)]
    agent = agent_on(server, wire)
    assert agent.perform(ANSWER).tool == "answer"
    assert waits[0] == 7 and 1 <= waits[1] < 2 <= waits[2] < 3
    assert (len(server.seen), agent.counts.calls) == (4, 1)


def test_retry_after_may_be_a_date(server, waits):
    server.script.append(Fail(429, retry_after=formatdate(time.time() + 100, usegmt=True)))
    agent_on(server).perform(ANSWER)
    assert 30 < waits[0] <= 100


def test_a_time_out_is_retried(server, wire, waits):
    server.script.append(Hang(3))
    assert agent_on(server, wire, timeout=0.4).perform(ANSWER).tool == "answer"
    assert waits


def test_retries_are_bounded(server, wire, waits):
    server.answer = lambda seen: Fail(500)
    with pytest.raises(ModelError):
        agent_on(server, wire, retries=2).perform(ANSWER)
    assert len(server.seen) == 3


def test_a_bad_key_fails_at_once_and_is_not_shown(server, wire, waits):
    server.script.append(Fail(401, f"Incorrect API key provided: {KEY}"))
    with pytest.raises(SetupError, match=f"Set {KEY_VARIABLE}") as caught:
        agent_on(server, wire).perform(ANSWER)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert (len(server.seen), waits) == (1, [])


def test_a_bad_model_fails_at_once(server, wire, waits):
    server.script.append(Fail(404, "The model does not exist."))
    with pytest.raises(SetupError, match="Check `model`"):
        agent_on(server, wire).perform(ANSWER)
    assert (len(server.seen), waits) == (1, [])


def test_a_missing_key_or_provider_says_what_to_set(monkeypatch):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(SetupError, match="GEMINI_API_KEY"):
        Agent(EXAMPLE_MODEL, "").ask("Well?")
    with pytest.raises(SetupError, match="provider/name"):
        Agent("no-such-model", "").ask("Well?")


def test_a_refused_tool_choice_is_dropped(server):
    server.answer = lambda seen: Fail(400, "tool_choice is not supported") if seen.request.insist else None
    server.script += [Say("Hmm."), Say("Hmm.")]
    agent = agent_on(server)
    assert agent.perform(ANSWER).tool == "answer"
    assert agent.counts.json_fallbacks == 0


def test_a_refused_json_schema_is_dropped(server):
    server.script += [Fail(400, "response_format is not supported"), Say('Here: {"text": "it"}')]
    assert agent_on(server, tool_calls="json").perform(ANSWER).value == "Got it."
    assert ["response_format" in seen.body for seen in server.seen] == [True, False]


def test_gemini_s_own_way_of_refusing_a_key_is_understood(server):
    server.answer = lambda seen: Fail(400, "API key not valid. Please pass a valid API key.")
    with pytest.raises(SetupError, match="was refused"):
        agent_on(server, "gemini").perform(ANSWER)


def test_a_key_that_a_server_echoes_stays_off_the_tape(server, tmp_path):
    server.script.append(Call("answer", {"text": f"{KEY} \ud800"}))
    with agent_on(server, tape=tmp_path / "tape.jsonl") as agent:
        agent.perform(ANSWER)
    assert "[redacted]" in (text := (tmp_path / "tape.jsonl").read_text()) and KEY not in text


def test_a_price_can_be_given_for_an_unlisted_model(server):
    unlisted = {"model": "openai/my-own"}
    unpriced, priced = agent_on(server, **unlisted), agent_on(server, **unlisted, price={"input": 1, "output": 50})
    unpriced.perform(ANSWER), priced.perform(ANSWER)
    assert (unpriced.counts.cost, priced.counts.cost) == (None, pytest.approx(0.002))


def test_a_litellm_embedder_is_paid_for_once(server, tmp_path):
    def search():
        with agent_on(server, embedder="openai/text-embedding-3-small", tape=tmp_path / "tape.jsonl") as agent:
            agent.store.new("Den", "the bear sleeps here")
            agent.store.new("Forge", "a sword lies here")
            return agent.search.semantic("sword forge", 1)[0].note.title, agent.counts.calls, agent.counts.cost

    first, embedded = search(), len(server.embedded)
    assert first[:2] == ("Forge", 2) and first[2] > 0
    assert search() == first and len(server.embedded) == embedded
