"""A model that decides for itself when to search and to save."""

import pytest

from bearsword import run_sweep
from bearsword.experiments import model_tapes
from bearsword.support.errors import UserError
from tests.agents.llm.loopback import Call, Loopback, Say
from tests.tasks.conversation.talks import NOTHING
from tests.tasks.conversation.test_models import MOCK, sweep

PRICES = {"read_cost": 1, "append_cost": 10, "summary_cost": 100}


@pytest.mark.parametrize("format", ["openai", "anthropic"])
def test_what_the_model_saves_it_can_search_for_and_both_are_charged(tmp_path, format):
    with Loopback() as server:
        server.script += [Call("save_memory", {}), *[Say("I see.")] * 4]
        server.script += [Call("search_memory", {"query": "moved"}), Say("To Leeds.")]
        (row,) = sweep(tmp_path, server.settings(format), NOTHING, tools=True, **PRICES)
    assert (row["success"], row["evidence"], row["memory_cost"], row["calls"]) == (1, 1, 11, 7)
    assert (row["voluntary_reads"], row["voluntary_writes"], row["forced_reads"]) == (1, 1, 0)
    assert "I moved to Leeds." in server.seen[-1].request.messages[-1]["content"] and not server.refusals
    assert not any(seen.request.insist for seen in server.seen)
    assert model_tapes.replay(next((tmp_path / "out/tapes").iterdir()))["success"] == 1


def test_a_model_that_never_stops_calling_must_answer_in_the_end(tmp_path):
    with Loopback() as server:
        server.answer = lambda seen: Call("search_memory", {"query": "x"}) if seen.request.tools else Say("Leeds")
        (row,) = sweep(tmp_path, server.settings(rounds=2), NOTHING, tools=True, **PRICES)
    assert (row["status"], row["calls"], row["memory_cost"], row["success"]) == ("ok", 15, 10, 1)


def test_a_mock_that_always_searches_finds_what_forced_reads_do_for_fewer_tokens(tmp_path):
    def row(name, arm, **keys):
        config = {"agent": MOCK, "scenarios": {"base": "returning", **keys}, "bandits": {"kind": "fixed", "arm": arm}}
        return run_sweep(config, tmp_path / name, seeds=1, turns=400, scores=False, workers=1).runs[0]

    forced, always = row("forced", 9), row("always", 0, tools=True, tool_use=1)
    never = row("never", 0, tools=True, tool_use=0)
    assert always["evidence"] == pytest.approx(forced["evidence"], abs=0.05)
    assert always["success"] > never["success"] + 0.2 and 0 == never["memory_tokens"] < always["memory_tokens"]
    assert always["memory_tokens"] < forced["memory_tokens"] / 2


@pytest.mark.parametrize(("agent", "key"), [("scripted", "tools"), (MOCK, "tool_use")])
def test_a_key_that_can_do_nothing_is_refused(tmp_path, agent, key):
    with pytest.raises(UserError, match=f"{key} has no effect"):
        run_sweep({"agent": agent, "scenarios": {"base": "returning", key: 1}}, tmp_path, seeds=1, turns=2)
