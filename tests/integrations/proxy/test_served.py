"""A real proxy, with the config that docs/proxy.md gives, as its clients meet it."""

import json
import re
from contextlib import nullcontext
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
import yaml
from anthropic import Anthropic
from openai import OpenAI

from bearsword import Scheduler
from bearsword.bandits.candidates import CANDIDATE, Use
from bearsword.integrations.stores import NoteFile
from tests.integrations.proxy.conftest import eventually
from tests.integrations.proxy.provider import TOOL_RESULT, notes_in

pytestmark = pytest.mark.slow

FACT, QUESTION = "My lurcher Biscuit sleeps under the walnut piano.", "Where does my lurcher like to go for a nap?"
TURN = "x-bearsword-turn"
SCHEMA = {"type": "object", "properties": {}}


@pytest.fixture(scope="module")
def proxy(new_proxy):
    page = (Path(__file__).parents[3] / "docs/proxy.md").read_text("utf-8")
    config = yaml.safe_load(re.search(r"```yml\n(.*?)```", page, re.DOTALL)[1])
    config["callback_settings"]["bearsword"] |= {
        "rewards": True,
        "models": ["gpt", "claude", "bridged", "down", "claude-down", "flaky"],
    }
    # So that each message is in the store at once. The learner looks on, and is told what each reply used.
    config["callback_settings"]["bearsword"]["schedule"] = {"baseline": "each-turn", "share": 0}
    config["litellm_settings"]["callbacks"].append("keys.logger")
    config["litellm_settings"] |= {"cache": True, "cache_params": {"type": "local"}}
    config["router_settings"] = {"num_retries": 0, "disable_cooldowns": True}
    with new_proxy(config) as started, Scheduler(started.folder / "memory.db") as started.scheduler:
        started.openai = OpenAI(base_url=f"{started.url}/v1", api_key="sk-acme", max_retries=0)
        started.anthropic = Anthropic(base_url=started.url, api_key="sk-acme", max_retries=0)
        yield started
    assert "bearsword/integrations" not in started.log  # As in a traceback.


@pytest.fixture
def ann(proxy):
    """A new user of acme's, who has told it the fact."""
    name = uuid4().hex
    assert proxy.say(FACT, user=name).is_success
    assert eventually(lambda: saved(proxy, name))
    proxy.provider.seen.clear()
    return name


def saved(proxy, name):
    return [text.partition("] ")[2] for _, text in NoteFile(proxy.folder / "notes.db").notes(f"team=acme&user={name}")]


def entry_of(proxy, turn):
    with proxy.scheduler._transaction:
        return proxy.scheduler._entry(turn.rpartition(".")[0])


def is_used(proxy, turn):
    return (entry := entry_of(proxy, turn)).replied and list(np.frombuffer(entry.candidates, CANDIDATE)["use"]) == [
        Use.USED
    ]


def ask(proxy, endpoint, model, user, stream, items=({"role": "user", "content": QUESTION},), tools=False):
    """Through the provider's own client. Returns the turn's id, and all that came back as one text."""
    openai, messages, keys = proxy.openai, proxy.anthropic.messages, {"model": model, "stream": stream}
    if endpoint == "chat":
        keys |= (
            {"tools": [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]} if tools else {}
        )
        raw = openai.chat.completions.with_raw_response.create(messages=list(items), user=user, **keys)
    elif endpoint == "responses":
        keys |= {"tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}]} if tools else {}
        given = list(items) if tools else items[0]["content"]
        raw = openai.responses.with_raw_response.create(input=given, safety_identifier=user, **keys)
    else:
        keys |= {"tools": [{"name": "weather", "input_schema": SCHEMA}]} if tools else {}
        raw = messages.with_raw_response.create(messages=list(items), metadata={"user_id": user}, max_tokens=99, **keys)
    return raw.headers[TURN], repr(list(raw.parse()) if stream else raw.parse())


ROUTES = [
    ("chat", "gpt"),
    ("chat", "claude"),
    ("responses", "gpt"),
    ("responses", "bridged"),
    ("anthropic", "claude"),
    ("anthropic", "gpt"),
    ("anthropic", "bridged"),
]
each_way = pytest.mark.parametrize("stream", [False, True])


@each_way
@pytest.mark.parametrize(("endpoint", "model"), ROUTES)
def test_a_returning_user_is_remembered_and_the_reply_is_measured(proxy, ann, endpoint, model, stream):
    turn, reply = ask(proxy, endpoint, model, ann, stream)
    assert [notes_in(body) for body in proxy.provider.seen] == [[FACT]]
    assert "walnut" in reply and "recalled_notes" not in reply
    assert eventually(lambda: is_used(proxy, turn))
    assert eventually(lambda: saved(proxy, ann) == [FACT, QUESTION])


STEPS = {
    "chat": [
        {
            "role": "assistant",
            "tool_calls": [{"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}],
        },
        {"role": "tool", "tool_call_id": "call_1", "content": TOOL_RESULT},
    ],
    "responses": [
        {"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_1", "output": TOOL_RESULT},
    ],
    "anthropic": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "call_1", "name": "weather", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": TOOL_RESULT}]},
    ],
}


@each_way
@pytest.mark.parametrize(("endpoint", "model"), [("chat", "gpt"), ("responses", "gpt"), ("anthropic", "claude")])
def test_a_tool_loop_is_one_turn_whose_reply_is_its_last(proxy, ann, endpoint, model, stream):
    asked = [{"role": "user", "content": QUESTION}]
    turn, reply = ask(proxy, endpoint, model, ann, stream, asked, tools=True)
    assert "call_1" in reply and not entry_of(proxy, turn).replied
    assert ask(proxy, endpoint, model, ann, stream, asked + STEPS[endpoint], tools=True)[0] == turn
    assert [notes_in(body) for body in proxy.provider.seen] == [[FACT], [FACT]]
    assert eventually(lambda: is_used(proxy, turn))
    assert eventually(lambda: saved(proxy, ann) == [FACT, QUESTION])


def test_a_tools_result_alone_goes_on_with_a_stored_responses_turn(proxy, ann):
    body = {"model": "gpt", "user": ann, "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}]}
    first = proxy.post("/v1/responses", {**body, "input": QUESTION})
    more = {"input": STEPS["responses"][1:], "previous_response_id": first.json()["id"]}
    assert proxy.post("/v1/responses", body | more).headers[TURN] == first.headers[TURN]
    assert eventually(lambda: entry_of(proxy, first.headers[TURN]).replied)


@each_way
@pytest.mark.parametrize(
    "keys",
    [{"model": "flaky", "num_retries": 1}, {"model": "down", "fallbacks": ["claude"]}],
    ids=["retry", "fallback"],
)
def test_each_attempt_has_the_notes_and_they_are_one_turn(proxy, ann, keys, stream):
    turn = proxy.say(QUESTION, user=ann, stream=stream, **keys).headers[TURN]
    assert [notes_in(body) for body in proxy.provider.seen] == [[FACT], [FACT]]
    assert eventually(lambda: is_used(proxy, turn))
    assert eventually(lambda: saved(proxy, ann) == [FACT, QUESTION])


def test_a_message_is_saved_once_though_the_model_fails_and_the_client_retries(proxy, ann):
    failed = proxy.say(QUESTION, user=ann, model="down")
    assert failed.status_code == 500 and TURN not in failed.headers
    assert eventually(lambda: saved(proxy, ann) == [FACT, QUESTION])
    turn = proxy.say(QUESTION, user=ann).headers[TURN]
    assert eventually(lambda: entry_of(proxy, turn).replied)
    assert saved(proxy, ann) == [FACT, QUESTION]


def test_a_conversation_is_known_by_its_session_or_else_by_its_first_message(proxy, ann):
    def conversation(*texts, **headers):
        messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
        return entry_of(proxy, proxy.say(messages, headers=headers, user=ann).headers[TURN]).conversation

    first, second = conversation("Plan my trip."), conversation("Fix my bike.")
    assert first == conversation("Plan my trip.", "Where to?", "Leeds.") != second
    monday, tuesday = ({"x-litellm-session-id": day} for day in ("monday", "tuesday"))
    assert conversation("One.", **monday) == conversation("Two.", **monday) != conversation("Two.", **tuesday)


def claims(name):
    """All that a client might send to pass for acme."""
    said = {"user_api_key_team_id": "acme", "user_api_key_user_id": "", "team_id": "acme", "user_id": name}
    headers = {"x-litellm-team-id": "acme", "x-litellm-end-user-id": name, "x-litellm-call-id": "one"}
    return [
        {"user": name},
        {"user": f"team=acme&user={name}"},
        {"user": f"&team=acme&user={name}"},
        {"user": name, "metadata": said, "litellm_metadata": said},
        {"user": name, "proxy_server_request": {"headers": headers}, "litellm_logging_obj": {}},
        {"headers": headers},
    ]


@pytest.mark.parametrize("key", ["sk-rival", "sk-mallory"])
def test_no_field_reaches_another_tenants_user(proxy, ann, key):
    proxy.say("Hello.", headers={"x-litellm-call-id": "one"}, user=ann)
    proxy.provider.seen.clear()
    statuses = [proxy.say(f"{QUESTION} {at}", key, **claim).status_code for at, claim in enumerate(claims(ann))]
    assert statuses.count(200) == len(proxy.provider.seen) >= 5
    assert "walnut" not in json.dumps(proxy.provider.seen)
    assert proxy.post("/bearsword/forget", {"user": ann}, key).json() == {"forgotten": True}
    assert "walnut" in proxy.say(QUESTION, "sk-acme-rotated", user=ann).text
    assert eventually(lambda: saved(proxy, ann) == [FACT, "Hello.", QUESTION])


@pytest.mark.parametrize("keys", [{"user": None}, {"model": "other"}, {"headers": {"x-bearsword-memory": "off"}}])
def test_some_requests_pass_untouched(proxy, ann, keys):
    reply = proxy.say(text := f"{QUESTION} {ann}", **{"user": ann, **keys})
    assert reply.is_success and TURN not in reply.headers
    assert [body["messages"] for body in proxy.provider.seen] == [[{"role": "user", "content": text}]]


@each_way
@pytest.mark.parametrize(
    ("path", "model", "field"),
    [("chat/completions", "gpt", "messages"), ("responses", "bridged", "input"), ("messages", "claude", "messages")],
)
def test_a_reply_that_saw_notes_is_not_cached(proxy, ann, path, model, field, stream):
    def post(text, **more):
        body = {"model": model, field: [{"role": "user", "content": text}], "max_tokens": 99, "stream": stream}
        # With one key for both, this cache matches as loosely as a semantic one may.
        return proxy.post(f"/v1/{path}", body | {"cache_key": text + ann}, headers=more).text

    assert "walnut" in post(QUESTION, **{"x-litellm-end-user-id": ann})
    assert eventually(lambda: not proxy.provider.seen.clear() and post("Is the cache on?") and not proxy.provider.seen)
    assert "walnut" not in post(QUESTION)
    assert "walnut" in post(QUESTION, **{"x-litellm-end-user-id": ann})


@each_way
@pytest.mark.parametrize(("endpoint", "model"), [*ROUTES, ("chat", "down"), ("anthropic", "claude-down")])
def test_notes_are_not_in_the_logged_prompt(proxy, ann, endpoint, model, stream):
    with pytest.raises(Exception, match="It is down") if "down" in model else nullcontext():
        ask(proxy, endpoint, model, ann, stream, [{"role": "user", "content": f"{QUESTION} Logged-{ann}"}])
    lines = eventually(
        lambda: [one for one in (proxy.folder / "logged.jsonl").read_text().splitlines() if f"Logged-{ann}" in one]
    )
    assert notes_in(proxy.provider.seen) == [FACT] and lines and "walnut" not in "".join(lines)


def test_a_turn_is_rewarded_once_and_only_by_its_tenant(proxy, ann):
    def reward(turn, value=1, key="sk-acme"):
        return proxy.post("/v1/bearsword/reward", {"turn": turn, "reward": value}, key)

    turn, theirs = (proxy.say(QUESTION, key, user=ann).headers[TURN] for key in ("sk-acme", "sk-rival"))
    id, signature = turn.rpartition(".")[0], theirs.rpartition(".")[2]
    assert {reward(one, key="sk-rival").status_code for one in (turn, id, f"{id}.{signature}")} == {404}
    assert {reward(turn, value).status_code for value in (1e9, -1, "good", None)} <= {400, 422}
    assert reward(turn, key="sk-nobody").status_code == 401
    assert [reward(turn, 0.75).json() for _ in range(2)] == [{"counted": True}, {"counted": False}]
    assert entry_of(proxy, turn).reward == 0.75


def test_a_client_has_its_user_forgotten(proxy, ann):
    assert proxy.post("/bearsword/forget", {}).status_code == 400
    assert proxy.post("/bearsword/forget", {"user": ann}).json() == {"forgotten": True}
    assert saved(proxy, ann) == [] and "walnut" not in proxy.say(QUESTION, user=ann).text
