from collections import Counter
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.tapes.viewing.frames import frames_of
from bearsword.support.errors import SetupError, UserError
from bearsword.tools import ToolError
from bearsword.workflows.files import parse_workflow
from bearsword.workflows.runner import Runner
from bearsword.workflows.votes import Ballot, Poll, Voter
from tests.agents.llm.loopback import KEY, Call, Fail, Loopback, Say
from tests.workflows.stage import Stage


def marks(*texts):
    return [("mark", {"text": text}) for text in texts]


def test_only_the_majoritys_call_is_made_and_no_voter_sees_another():
    text = "steps: [{tool: mark, aux_prompt: Which city, vote: {samples: 5, agreement: sure}}, {tool: memory_new}]"
    stage = Stage(text, *marks("York", "Leeds.", "Hull", " leeds", "LEEDS")).run()
    assert (stage.marks, stage.variables["sure"]) == (["Leeds."], 0.6)
    assert len({stage.script.seen(index) for index in range(5)}) == 1
    assert [tool["name"] for tool in stage.script.requests[0].tools] == ["mark"]
    assert "3 of 5 samples chose" in stage.script.seen() and "York" not in stage.script.seen()


def test_nobody_is_paid_for_once_the_winner_is_certain():
    stage = Stage("steps: [{tool: mark, vote: 5}]", *marks("a", "a", "a", "b", "b")).run()
    assert (stage.marks, stage.agent.counts.calls) == (["a"], 3)


def test_by_leaves_other_arguments_out_of_the_count():
    notes = [("memory_new", {"title": title, "text": why}) for title, why in ("a1", "b2", "b3")]
    stage = Stage("steps: [{tool: memory_new, vote: {samples: 3, by: Title}}]", *notes).run()
    assert [(note.title, note.text) for note in stage.agent.store if not note.read_only] == [("b", "2")]
    assert (stage.agent.counts.writes, stage.agent.counts.forced_writes) == (1, 1)


def test_a_vote_can_decline():
    stage = Stage("steps: [{tool: mark OR skip, vote: 3}]", *marks("a"), ("skip", {}), ("skip", {})).run()
    assert (stage.marks, stage.events[0].tool) == ([], "skip")


def test_an_error_of_the_winning_call_fails_the_step_and_is_shown():
    reads = [("memory_read", {"memory_id": "memory:5"})] * 2
    stage = Stage("steps: [{tool: memory_read, vote: 2}, {tool: mark}]", *reads).run()
    assert (stage.events[0].tool, stage.agent.counts.failed_steps) == (None, 1)
    assert "There is no note memory:5" in stage.script.seen()


@given(st.lists(st.sampled_from(["a", "b", "c", None]), min_size=2, max_size=12), st.booleans())
def test_the_winner_is_the_first_of_the_most_common_however_early_the_count_stops(answers, ask_all):
    ballots = iter(answer and Ballot("say", {"text": answer}) for answer in answers)
    majority = Poll((Voter(),) * len(answers), ask_all=ask_all).count(lambda voter: next(ballots))
    tally = Counter(filter(None, answers))
    assert (majority and majority.ballot.arguments["text"]) == max(tally, key=tally.get, default=None)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("{tool: mark, vote: 1}", "greater than or equal to 2"),
        ("{tool: mark, vote: 500}", "less than or equal to 40"),
        ("{tool: mark, vote: {models: a}}", "2 to 40 samples"),
        ("{tool: mark, vote: {samples: 3, models: [a, b], temperatures: [0, 1]}}", "too few for 4 pairs"),
        ("{tool: mark, vote: {samples: 3, temperature: 1}}", "Did you mean 'temperatures'"),
        ("{tool: mark, vote: {samples: 3, by: txt}}", "Did you mean 'text'"),
        ("{tool: mark, with: {text: a}, vote: 3}", "nothing to vote on"),
        ("{steps: [{tool: mark}], vote: 3}", "belongs on a step that has a `tool`"),
    ],
)
def test_a_bad_vote_is_refused_with_its_line(step, said):
    with pytest.raises(UserError, match=f"line 2.*{said}"):
        Stage(f"steps:\n- {step}")


def test_a_model_cannot_hire_other_models():
    stage = Stage("steps: []", self_scheduling=True)
    with pytest.raises(ToolError, match="only the user can name `models`"):
        stage.tool("workflow_new", yaml="steps: [{tool: mark, vote: {models: [openai/a, openai/b]}}]")


def test_a_vote_is_written_back_as_it_was_read():
    stage = Stage("steps: [{tool: mark, vote: {samples: 4, temperatures: [0, 1], agreement: sure}}]")
    assert parse_workflow(stage.runner.as_yaml()).steps[0].vote == stage.runner.library.main.steps[0].vote


def choose(letter: Literal["A", "B"]) -> str:
    return letter


def vote(settings, keys, **more):
    with Agent(task="Choose.", tools=[choose], **settings, **more) as agent:
        return Runner(agent, parse_workflow(f"steps: [{{tool: choose, vote: {keys}}}]")).run(), agent.counts


def chooses(letters):
    return [Call("choose", {"letter": letter}) for letter in letters]


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


def test_a_tape_shows_no_result_for_a_ballot(tmp_path):
    text = "steps: [{tool: mark}, {tool: mark, vote: 3}]"
    Stage(text, *marks("a", "b", "c", "b"), settings={"tape": tmp_path / "t.jsonl"}).run().agent.close()
    ballots = list(frames_of(tmp_path / "t.jsonl"))[1].calls
    assert [(call.results, call.is_sound) for call in ballots] == [([], True)] * 3


def test_the_mock_stands_in_for_every_model():
    variables, counts = vote({"model": "mock"}, "{models: [openai/gpt-4o, anthropic/claude-haiku-4-5]}")
    assert (variables["result"], counts.calls, counts.cost) == ("A", 2, 0)


def test_models_and_temperatures_reach_the_server_under_one_limit_and_one_tape(server, tmp_path):
    keys = "{models: [openai/gpt-4o-mini, openai/gpt-4o], temperatures: [0.2, 1], agreement: sure}"
    settings = server.settings(tape=tmp_path / "tape.jsonl", options={"seed": 1, "top_p": 0.5})
    server.script += chooses("ABBB")
    with pytest.raises(LimitError):
        vote(settings, keys, limits=Limits(calls=3))
    for _ in range(2):
        variables, counts = vote(settings, keys)
        assert (variables["result"], variables["sure"]) == ("B", 0.75)
    sent = [(seen.body["model"], seen.body["temperature"]) for seen in server.seen]
    assert sent == [("gpt-4o-mini", 0.2), ("gpt-4o", 0.2), ("gpt-4o-mini", 1), ("gpt-4o", 1)]
    assert {(seen.key, seen.body["top_p"], "seed" in seen.body) for seen in server.seen} == {(KEY, 0.5, False)}
    assert counts.cost == pytest.approx(2 * (1000 * (0.15 + 2.5) + 20 * (0.6 + 10)) / 1e6)


def test_another_provider_gets_neither_the_address_nor_the_key(server, monkeypatch):
    with Loopback() as other:
        other.key = "another-key-0123456789"
        monkeypatch.setenv("ANTHROPIC_API_KEY", other.key)
        monkeypatch.setenv("ANTHROPIC_API_BASE", other.settings("anthropic")["api_base"])
        vote(server.settings(), "{models: [openai/gpt-4o-mini, anthropic/claude-haiku-4-5]}")
    assert [seen.key for seen in (*server.seen, *other.seen)] == [KEY, other.key]


def test_a_voter_with_no_price_is_refused_before_it_is_called(server):
    with pytest.raises(SetupError, match="openai/unlisted has no listed price"):
        vote(server.settings(), "{samples: 2, models: openai/unlisted}", limits=Limits(cost=1))
    assert not server.seen


def test_a_temperature_of_0_is_not_sampled_twice(server):
    vote(server.settings(temperature=0), "{samples: 3, agreement: sure}")
    assert [seen.body["temperature"] for seen in server.seen] == [0, 0.7, 0.7]


def test_a_spoilt_ballot_lowers_the_agreement_and_fails_no_step(server):
    server.script += [Say("Hmm."), *[Say('{"letter": "B"}')] * 2]
    variables, counts = vote(server.settings(tool_calls="json"), "{samples: 3, agreement: sure}")
    assert (variables["result"], variables["sure"], counts.failed_steps) == ("B", pytest.approx(2 / 3), 0)


def test_one_voter_that_has_no_tools_does_not_take_them_from_the_others(server):
    server.script += [Fail(400, "tiny does not support tools"), Say('{"letter": "B"}'), *chooses("B")]
    variables, _ = vote(server.settings("ollama"), "{models: [ollama_chat/tiny, ollama_chat/llama3.2]}")
    assert (variables["result"], ["tools" in seen.body for seen in server.seen]) == ("B", [True, False, True])
