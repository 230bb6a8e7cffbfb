import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.prompts import TOOL, built_in, checked_replacements
from bearsword.agents.llm.settings import ModelSettings
from bearsword.bandits.arms import ARM_COUNT, FORCED
from bearsword.support.errors import UserError
from bearsword.tools import Tool
from bearsword.workflows.steps import SKIP, ForcedStep, StepResult
from tests.agents.llm.scripts import ACT, calls, prose, scripted

READ_HELP = ("memory_read", {"memory_id": 9998})
NEW_NOTE = ("memory_new", {"title": "t", "text": "x"})
DO = ("act", {"what": "it"})


@pytest.mark.parametrize("force", ["prompt", "inject", "branch"])
def test_each_arm_forces_what_the_table_says(force):
    for arm in range(ARM_COUNT):
        agent, _, _ = scripted(force=force)
        agent.force(arm)
        reads, writes, counts = FORCED[arm][0], int(FORCED[arm][1] > 0), agent.counts
        assert (counts.forced_reads, counts.reads, counts.forced_writes, counts.writes) == (
            reads,
            reads,
            writes,
            writes,
        )
        assert counts.calls == writes + (0 if force == "inject" else reads)


def test_inject_shows_the_note_that_fits_the_situation_and_then_the_next():
    agent, script, _ = scripted(force="inject")
    agent.store.new("Owls", "owls hoot"), agent.store.new("Cats", "cats purr")
    agent.situation = "What do owls do?"
    agent.force(3), agent.perform(ACT)
    assert "owls hoot" in script.text() and "cats purr" not in script.text()
    agent.force(3), agent.perform(ACT)
    assert "cats purr" in script.text()


@pytest.mark.parametrize(("force", "visible"), [("prompt", True), ("branch", False)])
def test_a_branch_merges_only_its_result(force, visible):
    thought = calls(("express_thought", {"thought": "Hmm."}))
    agent, script, _ = scripted(thought, calls(READ_HELP), force=force)
    agent.force(3), agent.perform(ACT)
    assert "How to search" in script.text()
    assert (thought in script.requests[-1].messages) == ("Consult your memory" in script.text()) == visible


def test_parallel_calls_act_once_and_are_all_answered():
    agent, script, done = scripted(calls(DO, ("act", {"what": "again"}), NEW_NOTE, *[READ_HELP] * 20))
    assert agent.perform(ACT) == StepResult("act", "Did it.")
    assert (done, agent.counts.voluntary_writes, agent.counts.voluntary_reads) == (["it"], 1, 5)
    assert agent.counts.extra_calls == 16
    agent.perform(ACT)
    assert sum(message["role"] == "tool" for message in script.requests[-1].messages) == 23


def test_a_hidden_tool_runs_only_in_its_own_step():
    agent, script, done = scripted(calls(DO))
    agent.force(3)
    assert (done, agent.counts.unknown_tools, agent.counts.completed_reads) == ([], 1, 1)
    assert "act" not in script.offered()


@pytest.mark.parametrize(
    ("reply", "count", "answer"),
    [
        (calls(("ac", {})), "unknown_tools", "Did you mean 'act'?"),
        (calls(("act", {"wat": 1})), "bad_arguments", "It takes: what"),
        (calls(("act", [1])), "bad_arguments", "one JSON object"),
        (calls(("memory_read", {"memory_id": 5})), "tool_errors", "no note memory:5"),
        (prose("I act."), "prose_replies", "was text"),
        (prose(" "), "empty_replies", "was empty"),
    ],
)
def test_a_mistake_is_answered_counted_and_then_forgotten(reply, count, answer):
    agent, script, _ = scripted(reply, calls(DO))
    assert agent.perform(ACT).tool == "act"
    assert answer in script.text() and getattr(agent.counts, count) == 1 and agent.counts.operations == 0
    agent.perform(ACT)
    assert answer not in script.text()


def test_a_model_that_dawdles_is_made_to_end_the_step():
    agent, script, _ = scripted(*[calls(READ_HELP)] * 3, rounds=3)
    assert agent.perform(ACT).tool == "act"
    assert script.requests[-1].insist and script.offered() == {"act"} and agent.counts.voluntary_reads == 3


def test_json_chooses_among_tools_and_a_step_can_fail():
    chatter = [prose("No.")] * 3
    agent, _, _ = scripted(*chatter, prose('{"tool": "memory_read"}'), prose('```json\n{"memory_id": 9998}\n```'))
    agent.force(3)
    assert (agent.counts.completed_reads, agent.counts.json_fallbacks) == (1, 1)
    agent, _, _ = scripted(*chatter, prose("Never."))
    agent.force(3)
    assert (agent.counts.forced_reads, agent.counts.completed_reads, agent.counts.failed_steps) == (1, 0, 1)


def test_bypasses_are_charged_and_can_be_switched_off():
    bypass = calls(("update_plan", {"new_plan": "Go north."}), ("show_core", {}), READ_HELP, NEW_NOTE, DO)
    agent, script, _ = scripted(bypass, context=1)
    for _ in range(3):
        agent.perform(ACT)
    assert (agent.counts.voluntary_reads, agent.counts.voluntary_writes) == (2, 2) and "Go north." in script.text()
    agent, script, _ = scripted(bypass, calls(READ_HELP, READ_HELP), voluntary=False, plan=False, core=False)
    agent.perform(ACT)
    assert script.offered() == {"act", "express_thought", "show_scratchpad", "update_scratchpad"}
    agent.force(3)
    assert (agent.counts.operations, list(agent.boards)) == (1, ["scratchpad"])


def test_the_context_holds_so_many_exchanges_and_memory_steps_count():
    agent, script, _ = scripted(context=4)
    for turn, arm in enumerate([0, 0, 0, 0, 0, 5]):
        agent.situation = f"<seen {turn}>"
        agent.force(arm), agent.perform(ACT)
    assert [turn for turn in range(6) if f"<seen {turn}>" in script.text(4)] == [0, 1, 2, 3, 4]
    assert [turn for turn in range(6) if f"<seen {turn}>" in script.text()] == [3, 4, 5]


def test_a_summary_outlives_the_exchanges_that_it_covers():
    agent, script, _ = scripted(*[calls(DO)] * 3, prose("The first was done."), context=2, overflow="summarize")
    for _ in range(4):
        agent.perform(ACT)
    assert "Did it." in script.text(3) and not script.requests[3].tools
    assert "<summary>\nThe first was done." in script.text() and script.text().count("Did it.") == 1


def test_fixed_arguments_override_the_model_or_spare_the_call():
    agent, _, done = scripted(calls(NEW_NOTE))
    assert agent.perform(ForcedStep(("act",), {"what": "this"})).value == "Did this."
    assert agent.perform(ForcedStep(("memory_read",), {"memory_id": 1})).tool is None
    assert (done, agent.counts.calls) == (["this"], 0)
    agent.perform(ForcedStep(("memory_read", "memory_new"), {"title": "Fixed"}))
    assert agent.store.get(1000).title == "Fixed"


def test_skip_ask_and_announce():
    agent, script, _ = scripted(calls((SKIP, {})), calls(("answer_yes_no", {"yes": True})))
    agent.announce("News.")
    assert agent.perform(ForcedStep(("memory_new", SKIP))).tool == SKIP and "News." in script.text()
    assert agent.ask("Well?") is True and agent.last_result == "Skipped." and agent.counts.operations == 0


def test_steps_nest_and_a_hook_fires_between_rounds_but_not_within_itself():
    agent, _, done = scripted(calls(("delegate", {})), calls(DO), calls(READ_HELP), calls(NEW_NOTE))
    agent.toolbox.add(Tool.of(lambda: agent.perform(ACT).value, name="delegate"))
    fired = []
    agent.between_rounds = lambda: (fired.append(1), agent.force(2))
    agent.perform(ACT)
    assert (len(fired), len(done), agent.counts.completed_writes) == (1, 2, 1)


replies = st.one_of(
    st.lists(st.sampled_from([DO, READ_HELP, NEW_NOTE, ("nope", {}), ("act", {}), (SKIP, {})]), max_size=4).map(
        lambda named: calls(*named)
    ),
    st.sampled_from([prose("Hi."), prose(""), prose('{"what": "x"}')]),
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(replies, max_size=30),
    st.integers(1, 5),
    st.sampled_from(["prompt", "inject", "branch"]),
    st.sampled_from(["trim", "summarise"]),
)
def test_whatever_a_model_says_steps_end_and_calls_keep_their_results(said, context, force, overflow):
    agent, script, done = scripted(*said, context=context, force=force, overflow=overflow, rounds=3)
    for turn, arm in enumerate([5, 0, 7, 0]):
        agent.force(arm), agent.perform(ACT)
        assert len(done) <= turn + 1
    assert agent.counts.calls <= 9 * 6 * (2 if overflow == "summarise" else 1)
    for request in script.requests:
        asked = [call["id"] for message in request.messages for call in message.get("tool_calls", ())]
        assert asked == [message["tool_call_id"] for message in request.messages if message["role"] == "tool"]
        assert sum(message["role"] == "user" for message in request.messages) <= context + 2


def test_limits_are_never_passed():
    for limits in (Limits(calls=3), Limits(tokens=9000)):
        agent, _, _ = scripted(limits=limits)
        with pytest.raises(LimitError, match="raise that limit"):
            for _ in range(100):
                agent.perform(ACT)
        assert 0 < agent.counts.calls <= limits.calls and agent.counts.tokens <= limits.tokens


def test_a_copy_is_refused_with_the_reason():
    with pytest.raises(TypeError, match="a copy would spend the limits again"):
        copy.deepcopy({"inside": scripted()[0]})


def test_a_recorded_tool_may_be_async():
    async def fetch(what: str) -> str:
        return f"Fetched {what}."

    agent, _, _ = scripted(calls(("fetch", {"what": "it"})))
    agent.toolbox.add(agent.recorded(fetch))
    assert agent.perform(ForcedStep(("fetch",))).value == "Fetched it."


def test_japanese_has_every_prompt_and_describes_every_tool():
    english, japanese = built_in("en"), checked_replacements(built_in("ja"))
    assert english.keys() == {key for key in japanese if not key.startswith(TOOL)}
    agent, script, _ = scripted(language="ja")
    agent.force(4)
    assert "記憶を調べて" in script.text(0) and not any(
        tool["description"].isascii() for tool in script.requests[0].tools
    )


def test_prompts_can_be_replaced_from_a_file(tmp_path):
    (tmp_path / "mine.yaml").write_bytes("\ufeffRead: Look back, for $$1. \r\ntool.memory_read: Peek.\r\n".encode())
    agent, script, _ = scripted(prompts=tmp_path / "mine.yaml")
    agent.force(3)
    assert "Look back, for $1.\n" in script.text() and script.requests[0].tools[0]["description"] == "Peek."


@pytest.mark.parametrize(
    ("given_settings", "cause"),
    [
        ({"prompts": {"raed": "x"}}, "Did you mean 'read'"),
        ({"prompts": {"step": "$tool"}}, r"may use \$tools"),
        ({"forc": "inject"}, "Did you mean 'force'"),
        ({"api_key": "sk-SECRET"}, "api_key_env"),
        ({"api_key_env": "sk-SECRET"}, "not the key itself"),
        ({"api_base": "https://me:sk-SECRET@localhost/v1"}, "api_key_env"),
        ({"api_base": "https://localhost/v1?key=sk-SECRET"}, "api_key_env"),
        ({"options": {"extra_headers": {"x": "sk-SECRET"}}}, "api_key_env"),
        ({"options": {"fallbacks": [{"model": "a", "api_key": "SECRET"}]}}, "api_key_env"),
        ({"options": {"extra_body": {"hops": [["https://me:SECRET@localhost"]]}}}, "api_key_env"),
        ({"options": {"proxy": "https://localhost/?api_key=SECRET"}}, "api_key_env"),
        ({"options": "SECRET"}, "expected keys with values"),
        ({"options": ["SECRET"]}, "expected keys with values"),
        ({"api_key_env": ["SECRET"]}, "not the key itself"),
        ({"api_base": {"key": "SECRET"}}, "expected an address"),
        ({"options": {"n": 50}}, "cannot be an option"),
    ],
)
def test_bad_settings_name_their_cause_and_never_quote_a_key(given_settings, cause):
    with pytest.raises(UserError, match=cause) as caught:
        ModelSettings.of(model="mock", **given_settings)
    assert "SECRET" not in str(caught.value)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    from bearsword.agents.llm.providers import routes

    monkeypatch.setattr("bearsword.support.errors.find_spec", lambda module: None)
    monkeypatch.setattr(routes, "_import_litellm", routes._import_litellm.__wrapped__)
    with pytest.raises(UserError, match=r"pip install '\.\[llm\]'"):
        Agent("openai/gpt-4o-mini", "").ask("Well?")
