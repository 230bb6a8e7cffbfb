"""A key goes to its own host only and is never shown, and no other host is contacted."""

import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from bearsword.agents.llm.providers.keys import NO_KEY
from bearsword.agents.llm.providers.routes import Route
from bearsword.agents.llm.settings import ModelSettings
from bearsword.support.errors import SetupError
from tests.agents.llm.loopback import KEY, KEY_VARIABLE, MODELS, Call, Fail
from tests.agents.llm.test_providers import ANSWER, agent_on

# Every attempt is recorded, and refused unless it is for the test's server, so nothing leaves this process.
WATCHED = """
import json, sys
port, attempts = int(sys.argv[1]), set()

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = tuple((arguments if event.startswith("socket.get") else arguments[1])[:2])
        attempts.add(address)
        if address != ("127.0.0.1", port):
            raise OSError("Refused by the test.")

sys.addaudithook(watch)
from bearsword.agents.llm.agent import Agent

for settings in json.loads(sys.argv[2]):
    agent = Agent(task="Answer.", **settings)
    agent.force(4), agent.search.semantic("sword", 1)
    assert agent.counts.operations == 2
print(json.dumps(sorted(attempts, key=str)))
"""


@pytest.mark.slow
def test_nothing_but_the_model_s_host_is_contacted(server):
    listed = [server.settings(wire) for wire in MODELS]
    unlisted = [one | {"model": one["model"] + "-unlisted"} for one in listed]
    others = [server.settings(embedder="openai/text-embedding-3-small"), server.settings(model="groq/llama-3")]
    bare = {name: value for name, value in os.environ.items() if not ("LITELLM" in name or "PROXY" in name.upper())}
    port = int(listed[0]["api_base"].split(":")[2].removesuffix("/v1"))
    command = [sys.executable, "-c", WATCHED, str(port), json.dumps(listed + unlisted + others)]
    done = subprocess.run(command, env=bare, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["127.0.0.1", port]]


@pytest.mark.parametrize(
    ("wire", "model", "variable"),
    [
        ("openai", "openai/gpt-4o-mini", "OPENAI_API_KEY"),
        ("openai", "hosted_vllm/mine", "OPENAI_API_KEY"),
        ("openai", "groq/mine", "GROQ_API_KEY"),
        ("openai", "mistral/mine", "MISTRAL_API_KEY"),
        ("anthropic", "anthropic/mine", "ANTHROPIC_API_KEY"),
        ("anthropic", "anthropic/mine", "ANTHROPIC_AUTH_TOKEN"),
        ("gemini", "gemini/mine", "GEMINI_API_KEY"),
        ("ollama", "ollama_chat/mine", "OLLAMA_API_KEY"),
    ],
)
def test_a_usual_key_is_not_sent_to_another_host(server, wire, model, variable, monkeypatch):
    monkeypatch.setenv(variable, KEY)
    server.key = None
    agent_on(server, wire, model=model, api_key_env=None).perform(ANSWER)
    assert [seen.key for seen in server.seen] == [NO_KEY]


@pytest.mark.parametrize("provider", ["deepinfra", "cerebras", "groq", "hosted_vllm", "lm_studio"])
def test_openai_s_key_does_not_stand_in_for_another_provider_s(server, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
    monkeypatch.setenv(f"{provider.upper()}_API_BASE", server.settings()["api_base"])
    server.key = None
    server.script.append(Call("answer", {"text": "it"}))
    agent_on(server, model=f"{provider}/mine", api_base=None, api_key_env=None).perform(ANSWER)
    assert server.seen and all(seen.key != KEY for seen in server.seen)


def test_a_server_that_wants_the_key_gets_advice_on_how_to_send_it(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(SetupError, match="unless `api_key_env` names"):
        agent_on(server, api_key_env=None).perform(ANSWER)


@pytest.mark.parametrize(
    ("model", "address", "sent"),
    [
        ("openai/a", None, KEY),
        ("groq/a", None, KEY),
        ("anthropic/a", None, KEY),
        ("openai/a", "https://api.openai.com/v1", KEY),
        ("groq/a", "https://api.groq.com/openai/v1", KEY),
        ("openai/a", "http://api.openai.com/v1", NO_KEY),
        ("openai/a", "https://api.openai.com.example.invalid/v1", NO_KEY),
        ("openai/a", "https://api.groq.com/openai/v1", NO_KEY),
    ],
)
def test_a_usual_key_goes_to_its_provider_without_its_line_ending(model, address, sent, monkeypatch):
    monkeypatch.setenv(f"{model[:-2].upper()}_API_KEY", f"{KEY}\r")
    assert Route(ModelSettings.of(model=model, api_base=address)).key() == sent


def test_a_named_key_may_have_a_line_ending_but_no_break_inside(server, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\r\n")
    assert agent_on(server).perform(ANSWER).tool == "answer"
    monkeypatch.setenv(KEY_VARIABLE, "SECRET\rSECRET")
    with pytest.raises(SetupError, match="line break") as caught:
        agent_on(server).perform(ANSWER)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("key", ["zq", "zq7", "sk-1234", "hunter"])
def test_a_short_key_is_not_echoed_in_an_error(server, wire, key, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, key)
    server.script.append(Fail(401, f"Incorrect API key provided: {key}."))
    with pytest.raises(SetupError, match=r"provided: \[redacted\]") as caught:
        agent_on(server, wire).perform(ANSWER)
    assert key not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("key", "kept"), [("sk-1234", "[redacted]"), ("text", "text")])
def test_a_short_key_is_blanked_in_a_reply_unless_it_is_a_plain_word(server, key, kept, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, key)
    server.key = key
    server.script.append(Call("answer", {"text": key}))
    assert agent_on(server).perform(ANSWER).value == f"Got {kept}."
