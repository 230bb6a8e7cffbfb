"""Each integration with its real library, judged by the requests that reach the model."""

import asyncio
import io
import json
import runpy
import sys
from dataclasses import dataclass

import pytest

from bearsword import Scheduler
from bearsword.integrations.prompt import notes_message
from bearsword.support.errors import UserError
from tests.agents.llm.loopback import Call, _Handler
from tests.integrations.doubles import user
from tests.test_docs import ROOT, samples

for library in ("langchain", "langchain_openai", "agents"):
    pytest.importorskip(library)

import agents  # noqa: E402
import openai  # noqa: E402
from langchain.agents import create_agent  # noqa: E402
from langchain.agents.middleware import SummarizationMiddleware  # noqa: E402
from langchain_openai import ChatOpenAI  # noqa: E402
from langgraph.checkpoint.memory import InMemorySaver  # noqa: E402

from bearsword.integrations.langchain import MemoryMiddleware  # noqa: E402
from bearsword.integrations.openai_agents import MemoryFilter  # noqa: E402

agents.set_tracing_disabled(True)

LEEDS = user(notes_message(["I live in Leeds."]))
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object", "properties": {}}}}


def weather() -> str:
    """Today's weather."""
    return "Rain"


def plain(memory, is_async):
    client, histories = openai.OpenAI(), {}

    def ask(text, name, conversation):
        history = histories.setdefault((name, conversation), [{"role": "system", "content": "Be brief."}])
        history.append(user(text))
        while True:
            who = {"user": name, "conversation": conversation}
            turn = asyncio.run(memory.aturn(history, **who)) if is_async else memory.turn(history, **who)
            completion = client.chat.completions.create(model="m", messages=turn.messages, tools=[WEATHER])
            history.append(reply := completion.choices[0].message)
            if not reply.tool_calls:
                return reply.content, turn.id
            history.append({"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": weather()})

    return ask


def langchain(memory, is_async, *others):
    chat = ChatOpenAI(model="m", http_async_client=openai.DefaultAsyncHttpxClient(headers={"connection": "close"}))
    middleware = [*others, MemoryMiddleware(memory)]
    agent = create_agent(
        chat, [weather], system_prompt="Be brief.", middleware=middleware, checkpointer=InMemorySaver()
    )

    def ask(text, name, conversation):
        run = {"messages": [user(text)]}, {"configurable": {"thread_id": f"{name} {conversation}", "user_id": name}}
        reply = (asyncio.run(agent.ainvoke(*run)) if is_async else agent.invoke(*run))["messages"][-1]
        return reply.content, reply.response_metadata["turn_id"]

    return ask


def sdk_agent(name="Assistant", **more):
    client = openai.AsyncOpenAI(default_headers={"connection": "close"})
    return agents.Agent(name, instructions="Be brief.", model=agents.OpenAIChatCompletionsModel("m", client), **more)


def openai_agents(memory, is_async):
    agent, sessions = sdk_agent(tools=[agents.function_tool(weather)]), {}

    def ask(text, name, conversation):
        recall = MemoryFilter(memory, user=name, conversation=conversation)
        keys = {
            "session": sessions.setdefault((name, conversation), agents.SQLiteSession("s")),
            "run_config": agents.RunConfig(call_model_input_filter=recall),
        }
        run = agents.Runner.run if is_async else agents.Runner.run_sync
        result = asyncio.run(run(agent, text, **keys)) if is_async else run(agent, text, **keys)
        return result.final_output, recall.turn_id

    return ask


@pytest.fixture(params=["sync", "async"])
def is_async(request):
    return request.param == "async"


@pytest.fixture(params=[plain, langchain, openai_agents])
def ask(request, is_async, memory, model):
    return request.param(memory, is_async)


def prompts(model):
    return [seen.body["messages"] for seen in model.seen]


def test_an_agent_remembers_its_own_user_and_keeps_its_prefix(ask, memory, model, scheduler, shelf):
    _, told = ask("I live in Leeds.", "ann", 1)
    memory.flush()
    ask("Where do I live?", "bob", 1)
    model.script.append(Call("weather", {}))
    reply, asked = ask("Weather where we live?", "ann", 2)
    ask("Thanks", "ann", 2)
    _, bobs, first, after_tool, following = prompts(model)
    assert "Leeds" not in str(bobs)
    assert first[1:] == [user("Weather where we live?"), LEEDS]
    assert after_tool[:3] == first and after_tool[-1]["content"] == "Rain"
    assert following[:4] == [*first[:2], *after_tool[3:]] and "Leeds" not in str(following)
    assert (reply, len(scheduler.decided), scheduler.clearings) == ("Noted.", 4, [])
    assert scheduler.read[asked] == scheduler.wrote[told] == [("ann", "0")]
    assert memory.reward(asked, 1.0)
    assert memory.flush() and shelf.notes["ann"] == ["I live in Leeds.", "Weather where we live?", "Thanks"]


def test_an_agent_answers_while_writes_wait_and_when_all_else_fails(ask, memory, scheduler, shelf, caplog):
    shelf.may["add"].clear()
    assert ask("Hello", "ann", 1)[0] == "Noted." and not memory.flush(0)
    shelf.faults, scheduler.decide = {"search", "add"}, lambda *_: 1 / 0
    shelf.release()
    assert ask("Still there?", "ann", 1) == ("Noted.", None)
    memory.flush()
    assert all(words in caplog.text for words in ("Scheduler failed", "search failed", "failed to save"))


def test_langchains_summary_is_a_compaction_and_never_a_note(memory, model, scheduler, shelf):
    summaries = SummarizationMiddleware(ChatOpenAI(model="m"), trigger=("messages", 7), keep=("messages", 5))
    ask, said = langchain(memory, False, summaries), ["one", "two", "three", "four"]
    for text in said:
        ask(text, "ann", 1)
    assert scheduler.clearings == [3]
    assert memory.flush() and shelf.notes["ann"] == said


@dataclass
class Context:
    user_id: str


def test_where_the_middleware_finds_the_user(memory, model, shelf):
    def run(middleware, **keys):
        create_agent(ChatOpenAI(model="m"), middleware=[middleware]).invoke({"messages": "Hello"}, **keys)

    run(MemoryMiddleware(memory), context=Context("a"))
    run(MemoryMiddleware(memory), context={"user_id": 0})
    run(MemoryMiddleware(memory, user="c", features=lambda request: {"held": len(request.messages)}))
    run(MemoryMiddleware(memory, user=lambda request: request.runtime.context["who"]), context={"who": "d"})
    with pytest.raises(UserError, match="user_id"):
        run(MemoryMiddleware(memory))
    assert memory.flush() and shelf.notes == {name: ["Hello"] for name in "a0cd"}


def run_sdk(memory, agent, given, **keys):
    config = agents.RunConfig(call_model_input_filter=MemoryFilter(memory, user="ann"))
    return agents.Runner.run_sync(agent, given, run_config=config, **keys)


def test_a_handoff_keeps_the_notes_and_an_agent_used_as_a_tool_has_none(memory, model, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    tool = sdk_agent("Clerk").as_tool("clerk", "Looks things up.")
    model.script += [Call("transfer_to_expert", {}), Call("clerk", {"input": "Where does she live?"})]
    run_sdk(memory, sdk_agent(handoffs=[sdk_agent("expert", tools=[tool])]), "Where do I live?")
    assert [LEEDS in prompt for prompt in prompts(model)] == [True, True, False, True]
    assert memory.flush() and shelf.notes["ann"][1:] == ["Where do I live?"] and len(scheduler.decided) == 1


def test_the_responses_api_with_its_compactions_and_its_own_history(memory, model, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    responses = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI())
    agent = agents.Agent("Assistant", model=responses, tools=[agents.function_tool(weather)])
    model.script.append(Call("weather", {}))
    run_sdk(memory, agent, "Weather where we live?", previous_response_id="r")
    first, after_tool = (seen.body["input"] for seen in model.seen)
    assert first[-1] == LEEDS and [item["type"] for item in after_tool] == ["function_call_output"]
    run_sdk(memory, agent, [{"type": "compaction", "encrypted_content": "x"}, user("Thanks")])
    assert (len(scheduler.decided), scheduler.clearings) == (2, [1])


def send_as_a_stream(handler, status, payload):
    message = payload["choices"][0]["message"]
    chunk = {**payload, "choices": [{"index": 0, "delta": message, "finish_reason": "stop"}]}
    data = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()
    handler.send_response(status)
    handler.send_header("content-type", "text/event-stream")
    handler.send_header("content-length", str(len(data)))
    handler.end_headers()
    handler.wfile.write(data)


def test_streaming(memory, model, scheduler, shelf, monkeypatch):
    monkeypatch.setattr(_Handler, "_send", send_as_a_stream)
    shelf.notes["ann"], recall = ["I live in Leeds."], MemoryFilter(memory, user="ann")
    agent = create_agent(ChatOpenAI(model="m"), middleware=[MemoryMiddleware(memory, user="ann")])
    events = list(agent.stream({"messages": "Leeds?"}, stream_mode=["messages", "values"]))
    assert "".join(event[0].text for mode, event in events if mode == "messages") == "Noted."

    async def stream():
        result = agents.Runner.run_streamed(sdk_agent(), "Live?", run_config={"call_model_input_filter": recall})
        assert [event async for event in result.stream_events()] and result.final_output == "Noted."

    asyncio.run(stream())
    assert [prompt[-1] for prompt in prompts(model)] == [LEEDS, LEEDS]
    assert scheduler.decided == [events[-1][1]["messages"][-1].response_metadata["turn_id"], recall.turn_id]


@pytest.mark.slow
def test_the_manuals_samples_that_need_a_model(model, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for code in samples("integrations.md", "py"):
        exec(code, names := {})
        names["memory"].close()
    assert len(model.seen) == 3 and not caplog.records


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chat_loop", "langchain_agent", "openai_agent"])
def test_an_example_remembers_from_one_run_to_the_next(name, model, tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.chdir(tmp_path)
    Scheduler("memory.db", "flush", one_search=True).close()
    for who, typed in (("ann", "I live in Leeds.\n+\n"), ("ann", "-\n\nWhere do I live?"), ("bob", "Where do I live?")):
        monkeypatch.setattr(sys, "argv", [name, "m", who])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert [LEEDS in prompt for prompt in prompts(model)] == [False, True, False]
    assert capsys.readouterr().out == "Noted.\n" * 3 and not caplog.records
