"""Each way in which a reply reaches the Scheduler through a ScheduledMemory."""

import asyncio
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.outbox.errands import Errands
from bearsword.integrations.prompt import chunk_text

ON_BOTH = True
ASKED = [{"role": "user", "content": "What about my sister and my tea?"}]
REPLY = "Your sister keeps bees."


@pytest.fixture
def used(shelf, monkeypatch):
    """What each call that counted said of the two notes."""
    shelf.notes["ann"] += ["My sister keeps bees near Leeds, my sister.", "I drink green tea every morning."]
    calls, real = [], Scheduler.used
    monkeypatch.setattr(Scheduler, "used", lambda self, id, flags: real(self, id, flags) and calls.append(flags))
    return calls


def test_replied_measures_a_turn_once(memory, used):
    turn = memory.turn(ASKED, user="ann")
    memory.replied(turn.id, "")  # As before a tool call.
    memory.replied(turn.id, REPLY)
    memory.replied(turn.id, "You drink green tea.")
    memory.turn([*ASKED, {"role": "assistant", "content": REPLY}, {"role": "user", "content": "Ta"}], user="ann")
    memory.flush()
    assert used == [[True, False]]


def test_a_next_turn_that_comes_at_once_brings_the_reply(memory, used, monkeypatch):
    put_off = []
    monkeypatch.setattr(Errands, "add", lambda _, user, id, errand, patience: put_off.append(errand))
    memory.turn(ASKED, user="ann")
    memory.turn([*ASKED, {"role": "assistant", "content": REPLY}, {"role": "user", "content": "Ta"}], user="ann")
    for errand in put_off:
        errand()
    assert used == [[True, False]]


def test_the_next_turn_brings_the_reply_on_any_worker(shelf, used, tmp_path):
    with ScheduledMemory(shelf, tmp_path / "m.db") as first, ScheduledMemory(shelf, tmp_path / "m.db") as second:
        first.turn(ASKED, user="ann")
        second.turn([*ASKED, {"role": "assistant", "content": REPLY}, {"role": "user", "content": "Ta"}], user="ann")
    assert used == [[True, False]]


def test_a_greeting_is_no_reply_and_an_echo_of_the_user_is_no_use(memory, used):
    memory.turn(ASKED, user="ann")
    echo = {"role": "user", "content": "My sister keeps bees, and tea?"}
    turn = memory.turn([{"role": "assistant", "content": "You drink green tea."}, echo], user="ann")
    memory.replied(turn.id, REPLY)
    memory.flush()
    assert len(used) == 1 and True not in used[0]


def test_a_stream_is_passed_on_and_measured_only_when_whole(memory, used):
    async def chunks():
        for word in ("You drink gr", "een tea."):
            yield word

    async def read(id):
        return [chunk async for chunk in memory.astreamed(id, chunks())]

    turn = memory.turn(ASKED, user="ann", conversation=1)
    assert next(memory.streamed(turn.id, ["You drink green", " tea."])) == "You drink green"
    assert "".join(memory.streamed(turn.id, iter(REPLY))) == REPLY
    assert asyncio.run(read(memory.turn(ASKED, user="ann", conversation=2).id)) == ["You drink gr", "een tea."]
    memory.flush()
    assert used[0] == [True, False] and used[1][-1] and used[1].count(True) == 1


def test_the_text_of_each_providers_chunks():
    chunks = [
        {"choices": [{"index": 0, "delta": {"role": "assistant"}}]},
        SimpleNamespace(choices=[SimpleNamespace(index=0, delta=SimpleNamespace(content="a"))]),
        {"choices": [{"index": 1, "delta": {"content": "another choice"}}]},
        {"choices": [], "usage": {}},
        {"type": "response.output_text.delta", "delta": "b"},
        {"type": "response.function_call_arguments.delta", "delta": "{}"},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "c"}},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}},
    ]
    assert "".join(map(chunk_text, chunks)) == "abc"


@pytest.mark.parametrize("how", ["replied", "forget"])
def test_the_hashes_of_notes_leave_the_outbox(shelf, used, tmp_path, how):
    def kept():
        with closing(sqlite3.connect(tmp_path / "m.outbox.db")) as db:
            return db.execute("SELECT count(pairs) FROM turns").fetchone()[0]

    with ScheduledMemory(shelf, tmp_path / "m.db") as memory:
        turn = memory.turn(ASKED, user="ann")
        assert kept() == 1
        memory.replied(turn.id, REPLY) if how == "replied" else memory.forget(user="ann")
        assert kept() == 0
