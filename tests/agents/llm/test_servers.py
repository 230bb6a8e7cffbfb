"""Real servers' refusals, in their own words, and what repairs each."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword.agents.llm.messages import ModelError, rough_tokens
from bearsword.agents.llm.providers.prices import listing
from bearsword.agents.llm.providers.refusals import RefusalError
from bearsword.agents.llm.providers.routes import Route
from bearsword.agents.llm.settings import EXAMPLE_MODEL, ModelSettings
from bearsword.support.errors import SetupError
from tests.agents.llm.loopback import Call, Fail, Raw, Say
from tests.agents.llm.test_providers import ANSWER, agent_on

QUOTA = "You exceeded your current quota, please check your plan and billing details."
UNBOUND = (
    "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "
    'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)


def error(status, message, **more):
    return Raw(status, {"error": {"message": message, **more}})


def gemini_quota(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "google.rpc.RetryInfo", "retryDelay": "37s"}]
    return Raw(429, {"error": {"code": 429, "message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}})


def finish(agent, steps=3):
    assert [agent.perform(ANSWER).tool for _ in range(steps)] == ["answer"] * steps
    return agent.counts


@pytest.mark.parametrize(
    ("wire", "refusal", "cause"),
    [
        ("openai", error(429, QUOTA, type="insufficient_quota", code="insufficient_quota"), "out of credit"),
        ("anthropic", error(400, "Your credit balance is too low to access the Anthropic API."), "out of credit"),
        ("anthropic", error(400, "You have reached your specified API usage limits."), "out of credit"),
        ("gemini", error(429, "Your prepayment credits are depleted."), "out of credit"),
        ("gemini", gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "daily quota"),
        ("openai", error(402, "Pay up."), "out of credit"),
        ("openai", error(403, "Your newly created team doesn't have any credits yet."), "out of credit"),
    ],
)
def test_no_credit_stops_at_once(server, wire, refusal, cause, waits):
    server.answer = lambda seen: refusal
    with pytest.raises(SetupError, match=cause):
        agent_on(server, wire, tool_calls="json").perform(ANSWER)
    assert (len(server.seen), waits) == (1, [])


@pytest.mark.parametrize(
    ("wire", "refusal", "seconds"),
    [
        ("gemini", gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), 37),
        ("openai", error(429, "Rate limit reached. Please try again in 1m2.5s. Upgrade at /settings/billing"), 62.5),
        ("openai", error(429, "Rate limit reached. Please try again in 350ms."), 0.35),
        ("openai", error(429, "Please retry after 9 seconds."), 9),
    ],
)
def test_a_delay_in_the_body_is_honoured(server, wire, refusal, seconds, waits):
    server.script.append(refusal)
    finish(agent_on(server, wire), 1)
    assert waits == [pytest.approx(seconds)]


@given(st.text("0123456789.hms ", max_size=12))
def test_any_written_delay_is_read_or_ignored(written):
    assert (RefusalError(Exception(f"Try again in {written}"), None).delay or 0) >= 0


@pytest.mark.parametrize(
    ("wire", "refusal"),
    [
        ("ollama", Fail(400, "registry.ollama.ai/library/smol:latest does not support tools")),
        ("openai", Fail(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser')),
        ("openai", Fail(500, "tools param requires --jinja flag")),
        ("openai", Fail(404, "No endpoints found that support tool use.")),
    ],
)
def test_a_model_without_tools_goes_over_to_json_and_a_rerun_remembers(server, wire, refusal, tmp_path):
    server.answer = lambda seen: refusal if seen.request.tools else None
    for steps in (2, 3):
        with agent_on(server, wire, tape=tmp_path / "t.jsonl") as agent:
            assert finish(agent, steps).json_fallbacks == steps
    assert [bool(seen.request.tools) for seen in server.seen] == [True, False, False, False]


@pytest.mark.parametrize(("model", "refused"), [("mistral/mistral-small-latest", 0), ("openai/local", 1)])
def test_roles_alternate_for_mistral(server, model, refused):
    def as_mistral(seen):
        messages = seen.request.messages
        roles = " ".join(message["role"] for message in messages)
        if "tool user" in roles or "user user" in roles:
            return Fail(400, "Unexpected role 'user' after role 'tool'")
        assert all(len(message.get("tool_call_id", "123456789")) == 9 for message in messages)

    server.answer = as_mistral
    agent = agent_on(server, model=model, force="branch")
    finish(agent), agent.force(4)
    assert finish(agent).calls + refused == len(server.seen) and not server.refusals
    assert agent.counts.completed_writes == 1


@pytest.mark.parametrize(
    ("wire", "model", "refusal"),
    [
        ("openai", "groq/openai/gpt-oss-20b", error(400, "Failed to call a function.", code="tool_use_failed")),
        ("openai", "openai/local", error(400, "Failed to call a function.", code="tool_use_failed")),
        ("openai", "openai/local", error(500, "Failed to parse tool call arguments as JSON")),
        ("ollama", "ollama_chat/local", Fail(500, "error parsing tool call: raw='{\"text': out of credit")),
    ],
)
def test_a_malformed_call_sent_as_an_error_is_asked_for_again(server, wire, model, refusal, waits):
    server.script += [refusal] * 3
    agent = agent_on(server, wire, model=model)
    assert (finish(agent, 1).empty_replies, waits) == (3, [])
    server.script += [Say("Hmm.")] * 2
    finish(agent, 1)
    assert server.seen[-1].request.insist == (wire != "ollama")


def test_a_call_that_the_error_quotes_is_used(server):
    server.script.append(error(400, "No.", code="tool_use_failed", failed_generation='<function=answer>{"text": "it"}'))
    assert agent_on(server, model="groq/openai/gpt-oss-20b").perform(ANSWER).value == "Got it."


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "request (4476 tokens) exceeds the available context size (40960 tokens), try increasing it"),
        Fail(500, "Context size has been exceeded."),
        Fail(400, "The number of tokens to keep from the initial prompt is greater than the context length"),
        Fail(400, "Trying to keep the first 9000 tokens when context the overflows."),
        Fail(400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        Fail(400, "Requested tokens (9000) exceed context window of 8192"),
        Fail(413, "Request Entity Too Large"),
    ],
)
def test_too_long_is_understood_in_any_words(server, refusal, waits):
    agent = agent_on(server)
    finish(agent, 2)
    server.script.append(refusal)
    assert (finish(agent, 1).overflows, waits) == (1, [])
    assert [len(seen.request.messages) for seen in server.seen[-2:]] == [8, 5]


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 4096 tokens. However, you requested {total} tokens.",
        "'max_tokens' is too large: {reply}. This model's maximum context length is 4096 tokens",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: {total}",
        "the request exceeds the available context size",
    ],
)
def test_a_small_window_is_not_filled_by_max_tokens(server, words):
    def small(seen):
        reply = seen.body["max_tokens"]
        total = rough_tokens(seen.request) * 3 // 4 + reply
        return Fail(400, words.format(total=total, reply=reply)) if total > 4096 else None

    server.answer = small
    assert finish(agent_on(server)).overflows == 0
    assert len(server.seen) == 4 and server.seen[-1].body["max_tokens"] >= 1024


def test_ollama_is_told_not_to_cut_a_prompt_short(server):
    finish(agent_on(server, "ollama"), 1)
    assert server.seen[0].body["truncate"] is False


@pytest.mark.parametrize("options", [{}, {"reasoning_effort": "low"}, {"thinking": {"type": "adaptive"}}])
def test_claude_is_asked_to_drop_thinking_that_no_longer_fits(server, options):
    finish(agent_on(server, "anthropic", model="anthropic/claude-sonnet-5-5", options=options))
    assert all(
        seen.body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block" for seen in server.seen
    )
    assert not server.refusals


@pytest.mark.parametrize(
    ("model", "asked_to_drop"), [("claude-opus-5", [0, 0, 1, 0, 0]), ("claude-next", [0, 0, 0, 0])]
)
def test_thinking_is_left_out_where_the_server_will_not_drop_it(server, model, asked_to_drop, monkeypatch):
    monkeypatch.setattr("tests.agents.llm.loopback._fault_in", lambda seen: None)
    server.answer = lambda seen: Fail(400, UNBOUND) if any(m.get("signed") for m in seen.request.messages) else None
    assert finish(agent_on(server, "anthropic", model=f"anthropic/{model}")).calls == 3
    assert ["block_binding" in str(seen.body) for seen in server.seen] == asked_to_drop


def test_a_refusal_that_nothing_repairs_fails_the_run_in_the_server_s_words(server):
    server.script += [Call("answer", {"text": "a"}), Fail(400, "Unknown field: colour")]
    with pytest.raises(ModelError, match="Unknown field: colour"):
        finish(agent_on(server))
    assert len(server.seen) == 2


def test_the_example_model_is_priced_has_no_end_date_and_is_the_only_one_named():
    listed = listing(Route(ModelSettings.of(model=EXAMPLE_MODEL)))
    assert listed["input_cost_per_token"] > 0 and "deprecation_date" not in listed
    root = Path(__file__).parents[3]
    files = [*root.glob("configs/*.yaml"), *root.glob("bearsword/**/*.yaml"), root / "docs" / "models.md"]
    named = {name for path in files for name in re.findall(r"gemini/gemini-\d[\w.-]*\w", path.read_text("utf-8"))}
    assert named == {EXAMPLE_MODEL}
