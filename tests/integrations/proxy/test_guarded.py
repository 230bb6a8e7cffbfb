"""A real proxy with guardrails, a header for the user, and a memory of the operator's own whose parts fail."""

from uuid import uuid4

import pytest

from tests.integrations.proxy.conftest import eventually
from tests.integrations.proxy.provider import notes_in

pytestmark = pytest.mark.slow

MEMORY = """
import time
from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.proxy.hooks import ProxyMemory
from bearsword.integrations.stores import NoteFile

class Store(NoteFile):
    def search(self, user, query, count):
        if "the store fails" in query:
            raise OSError("The store is down.")
        time.sleep(30 * ("the store hangs" in query))
        return super().search(user, query, count)

class Memory(ScheduledMemory):
    def _turn(self, party, prompt, *rest):
        if "the turn fails" in prompt.said[-1].text:
            raise RuntimeError("A fault that nothing foresaw.")
        return super()._turn(party, prompt, *rest)

    def replied(self, id, text):
        raise RuntimeError("The reply is lost.")

callback = ProxyMemory(Memory(Store("notes.db"), Scheduler("memory.db", "flush", one_search=True), timeout=4), wait=1.5)
"""
GUARDS = """
import asyncio, json
from fastapi import HTTPException
from litellm.integrations.custom_guardrail import CustomGuardrail

class Masks(CustomGuardrail):
    async def async_pre_call_hook(self, user_api_key_dict, cache, data, call_type):
        if "refuse before" in (text := json.dumps(data["messages"])):
            raise HTTPException(400, "Refused.")
        return {**data, "messages": json.loads(text.replace("07700 900123", "[phone]"))}

class Refuses(CustomGuardrail):
    async def async_moderation_hook(self, data, user_api_key_dict, call_type):
        if "beside" in (text := json.dumps(data["messages"])):
            await asyncio.sleep(0.3)
            if "politely" in text:
                self.raise_passthrough_exception("I would rather not.", data)
            raise HTTPException(400, "Refused.")
"""


@pytest.fixture(scope="module")
def proxy(new_proxy):
    config = {
        "litellm_settings": {"callbacks": ["memory.callback"]},
        "general_settings": {"user_header_mappings": [{"header_name": "X-User", "litellm_user_role": "internal_user"}]},
        "guardrails": [
            {
                "guardrail_name": name,
                "litellm_params": {"guardrail": f"guards.{name}", "mode": mode, "default_on": True},
            }
            for name, mode in (("Masks", "pre_call"), ("Refuses", "during_call"))
        ],
    }
    with new_proxy(config, memory=MEMORY, guards=GUARDS) as started:
        eventually(
            lambda: started.say("Warm up.", user="first") and "Warm up" in started.say("Well?", user="first").text
        )
        yield started


def recalled(proxy, key="sk-acme", **keys):
    assert proxy.say("What have I told you, if anything at all, about my phone?", key, **keys).is_success
    return notes_in(proxy.provider.seen[-1])


@pytest.mark.parametrize("stream", [False, True])
def test_only_what_the_guardrails_pass_is_saved_and_as_they_masked_it(proxy, stream):
    keys = {"user": uuid4().hex, "stream": stream}
    refused = [proxy.say(f"My phone: refuse {how}.", **keys) for how in ("before", "beside", "beside, politely")]
    assert [reply.status_code for reply in refused] == [400, 400, 200] and "rather" in refused[2].text
    assert proxy.say("My phone is 07700 900123.", **keys).is_success
    assert recalled(proxy, **keys) == ["My phone is [phone]."]


def test_a_header_that_litellm_takes_for_the_keys_owner_names_only_a_user(proxy):
    alice = {"headers": {"x-user": "alice"}}
    proxy.say("My phone is green.", "sk-alice", user="ann")
    proxy.say("My phone is blue.", "sk-alice", **alice)
    assert recalled(proxy, "sk-mallory", user="ann", **alice) == recalled(proxy, "sk-mallory", **alice) == []
    assert recalled(proxy, "sk-alice", **alice) == ["My phone is blue."]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("fault", ["the store fails", "the store hangs", "the turn fails"])
def test_a_fault_of_the_memory_fails_no_request(proxy, fault, stream):
    reply = proxy.say(f"My phone rings when {fault}.", user=(user := uuid4().hex), stream=stream)
    assert reply.status_code == 200 and "Noted." in reply.text and "error" not in reply.text
    if fault != "the turn fails":
        assert recalled(proxy, user=user) == [f"My phone rings when {fault}."]


def test_a_name_that_the_memory_refuses_fails_no_request(proxy):
    assert proxy.say("Hello.", user="a" * 2000).status_code == 200
    assert "at most 1,000" in proxy.log


def test_rewards_are_off_unless_the_config_asks(proxy):
    assert "x-bearsword-turn" not in proxy.say("Hello.", user="ann").headers
    assert proxy.post("/bearsword/reward", {"turn": "a.b", "reward": 1}).status_code == 403


def test_stopping_the_proxy_writes_what_is_pending(proxy):
    def stored():
        return b"".join(path.read_bytes() for path in proxy.folder.glob("notes.db*"))

    assert proxy.say("My phone is a Nokia.", user="last").is_success and b"Nokia" not in stored()
    proxy.__exit__()
    assert b"Nokia" in stored()
