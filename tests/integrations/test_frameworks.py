"""Each integration with its real library, judged by the requests that reach the model."""

import asyncio
import io
import json
import runpy
import sys
from contextlib import suppress
from dataclasses import dataclass

import pytest

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.support.errors import UserError
from tests.agents.llm.loopback import KEY, Call, Fail, Say, _Handler
from tests.integrations.doubles import Scripted, assistant, user
from tests.test_docs import ROOT, samples

for library in ("langchain", "langchain_openai", "langchain_anthropic", "agents"):
    pytest.importorskip(library)

import agents  # noqa: E402
import openai  # noqa: E402
from langchain.agents import create_agent  # noqa: E402
from langchain.agents.middleware import (  # noqa: E402
    LLMToolSelectorMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    before_agent,
    before_model,
)
from langchain_anthropic import ChatAnthropic  # noqa: E402
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware  # noqa: E402
from langchain_core.messages import HumanMessage  # noqa: E402
from langchain_openai import ChatOpenAI  # noqa: E402
from langgraph.checkpoint.memory import InMemorySaver  # noqa: E402

from bearsword.integrations.langchain import MemoryMiddleware  # noqa: E402
from bearsword.integrations.openai_agents import MemoryFilter  # noqa: E402

agents.set_tracing_disabled(True)

WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object", "properties": {}}}}


def weather() -> str:
    """Today's weather."""
    return "Rain"


def faults(caplog):
    """An earlier test's HTTP client may be collected at any time, and asyncio then logs that its loop has closed."""
    return [record for record in caplog.records if record.name != "asyncio"]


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


def has_notes(prompt):
    return "I live in Leeds.</note>" in str(prompt)


def test_an_agent_remembers_its_own_user_and_keeps_its_prefix(ask, memory, model, scheduler, shelf):
    _, told = ask("I live in Leeds.", "ann", 1)
    memory.flush()
    ask("Where do I live?", "bob", 1)
    model.script.append(Call("weather", {}))
    reply, asked = ask("Weather where we live?", "ann", 2)
    ask("Thanks", "ann", 2)
    _, bobs, first, after_tool, following = prompts(model)
    assert "Leeds" not in str(bobs)
    assert [message["role"] for message in first] == ["system", "user"]
    assert first[1]["content"].startswith("Weather where we live?\n\n<recalled_notes>") and has_notes(first)
    assert after_tool[:2] == first and after_tool[-1]["content"] == "Rain"
    assert following[:4] == [first[0], user("Weather where we live?"), *after_tool[2:]]
    assert (reply, len(scheduler.decided), scheduler.clearings) == ("Noted.", 4, [])
    assert scheduler.read[asked] == scheduler.wrote[told] == [("ann", "0")]
    assert memory.reward(asked, 1.0)
    assert memory.flush() and shelf.texts() == ["I live in Leeds.", "Weather where we live?", "Thanks"]


def test_an_agent_answers_while_writes_wait_and_when_all_else_fails(ask, memory, scheduler, shelf, caplog):
    shelf.may["add"].clear()
    assert ask("Hello", "ann", 1)[0] == "Noted." and not memory.flush(0)
    shelf.faults, scheduler.decide = {"search", "add"}, lambda *_: 1 / 0
    shelf.release()
    assert ask("Still there?", "ann", 1) == ("Noted.", None)
    memory.flush()
    assert all(words in caplog.text for words in ("Scheduler failed", "search failed", "stays in the outbox"))


def test_langchains_summary_is_a_compaction_and_never_a_note(memory, model, scheduler, shelf):
    summaries = SummarizationMiddleware(ChatOpenAI(model="m"), trigger=("messages", 7), keep=("messages", 5))
    ask, said = langchain(memory, False, summaries), ["one", "two", "three", "four"]
    for text in said:
        ask(text, "ann", 1)
    assert scheduler.clearings == [3]
    assert memory.flush() and shelf.texts() == said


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
    assert memory.flush() and [shelf.texts(name) for name in "a0cd"] == [["Hello"]] * 4


def invoke(agent, *messages):
    return agent.invoke({"messages": list(messages)}, {"configurable": {"thread_id": "t", "user_id": "ann"}})


def test_langchains_retry_is_the_same_turn(memory, model, scheduler, shelf):
    middleware = [ModelRetryMiddleware(initial_delay=0, jitter=False), MemoryMiddleware(memory)]
    model.script.append(Fail(500))
    invoke(create_agent(ChatOpenAI(model="m", max_retries=0), middleware=middleware), "Hello")
    assert (len(model.seen), len(scheduler.decided)) == (2, 1) and memory.flush() and shelf.texts() == ["Hello"]


def test_langchains_tool_selector_still_sees_the_question(memory, model, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    model.script.append(Say('{"tools": ["weather"]}'))
    middleware = [MemoryMiddleware(memory), LLMToolSelectorMiddleware()]
    invoke(create_agent(ChatOpenAI(model="m"), [weather], middleware=middleware), "Weather where I live?")
    selecting, answering = prompts(model)
    assert selecting[-1]["content"].startswith("Weather where I live?") and has_notes(answering)


def test_langchains_subagents_and_notifications_are_not_the_user(memory, model, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    inner = create_agent(ChatOpenAI(model="m"), middleware=[MemoryMiddleware(memory)])

    def clerk() -> str:
        """Looks things up."""
        return inner.invoke({"messages": "I live on the moon."})["messages"][-1].text

    keys = {"middleware": [MemoryMiddleware(memory)], "checkpointer": InMemorySaver()}
    agent, notice = create_agent(ChatOpenAI(model="m"), [clerk], **keys), {"lc_source": "async_subagent"}
    model.script.append(Call("clerk", {}))
    invoke(agent, "Where do I live?")
    invoke(agent, HumanMessage("Task 7 is done.", additional_kwargs=notice))
    invoke(agent, HumanMessage("Task 8 is done.", additional_kwargs=notice), "Good.", "Go on.")
    assert list(map(has_notes, prompts(model)))[:4] == [True, False, True, True] and len(scheduler.decided) == 2
    assert memory.flush() and shelf.texts()[1:] == ["Where do I live?", "Good.", "Go on."]


def test_a_message_that_langchains_guardrail_blocked_is_never_saved(memory, model, shelf):
    @before_model
    def refuse(state, runtime):
        if "vile" in state["messages"][-1].text:
            raise PermissionError

    middleware = [refuse, MemoryMiddleware(memory)]
    agent = create_agent(ChatOpenAI(model="m"), middleware=middleware, checkpointer=InMemorySaver())
    with pytest.raises(PermissionError):
        invoke(agent, "Something vile")
    assert "memory_inputs" not in invoke(agent, "Sorry.")
    assert memory.flush() and shelf.texts() == ["Sorry."]


@pytest.mark.parametrize("jumps", [False, True])
def test_nor_is_one_that_was_blocked_before_the_agent_began(memory, model, shelf, jumps):
    @before_agent(can_jump_to=["end"])
    def refuse(state, runtime):
        if "vile" not in state["messages"][-1].text:
            return None
        if jumps:
            return {"jump_to": "end"}
        raise PermissionError

    middleware = [MemoryMiddleware(memory), refuse]
    agent = create_agent(ChatOpenAI(model="m"), middleware=middleware, checkpointer=InMemorySaver())
    for text in ("Something vile", "Sorry.", "Something vile again", "Sorry again."):
        with suppress(PermissionError):
            invoke(agent, text)
    assert memory.flush() and shelf.texts() == ["Sorry.", "Sorry again."]


def cached_prefixes(body):
    """Anthropic's rule: a prompt is cached up to each breakpoint, and `cache_control` in the body is a last one."""
    blocks = [
        (message["role"], block)
        for message in body["messages"]
        for block in ([{"text": message["content"]}] if isinstance(message["content"], str) else message["content"])
    ]
    texts = [(role, block["text"]) for role, block in blocks]
    ends = [end for end, (_, block) in enumerate(blocks, 1) if "cache_control" in block]
    return texts, [texts[:end] for end in ends + [len(blocks)] * ("cache_control" in body)]


@pytest.mark.parametrize("caching", ["before", "after", "off"])
def test_anthropics_cache_serves_the_next_turn(memory, model, shelf, caching, is_async):
    shelf.notes["ann"], middleware = ["I live in Leeds."], [MemoryMiddleware(memory)]
    if caching != "off":
        middleware.insert(caching == "after", AnthropicPromptCachingMiddleware(ttl="1h"))
    claude = ChatAnthropic(model="claude-haiku-4-5", base_url=model.settings("anthropic")["api_base"], api_key=KEY)
    agent = create_agent(claude, middleware=middleware, checkpointer=InMemorySaver())
    runs = [
        ({"messages": text}, {"configurable": {"thread_id": "t", "user_id": "ann"}}) for text in ("Live?", "Leeds?")
    ]

    async def run_all():
        return [await agent.ainvoke(*run) for run in runs]

    results = asyncio.run(run_all()) if is_async else [agent.invoke(*run) for run in runs]
    (_, written), (second, _) = (cached_prefixes(seen.body) for seen in model.seen)
    assert [prefix for prefix in written if prefix == second[: len(prefix)]] == [[("user", "Live?")]] * (
        caching != "off"
    )
    assert all(map(has_notes, prompts(model))) and "cache_control" not in str(results)
    assert "5m" not in str(model.seen[0].body) and ("cache_control" in str(model.seen[0].body)) == (caching != "off")


def test_each_framework_passes_on_the_last_reply(model, shelf):
    given = []
    with ScheduledMemory(shelf, Scripted("flush"), summarise=lambda said: given.append(said) or "Fact") as memory:
        invoke(create_agent(ChatOpenAI(model="m"), middleware=[MemoryMiddleware(memory)]), "Hello")
        recall = MemoryFilter(memory, user="bob")
        agents.Runner.run_sync(sdk_agent(), "Hello", hooks=recall, run_config={"call_model_input_filter": recall})
    assert given == [[user("Hello"), assistant("Noted.")]] * 2


def guardrail(seconds, **keys):
    async def check(context, agent, given):
        await asyncio.sleep(seconds)
        vile = "vile" in (given if isinstance(given, str) else given[-1]["content"])
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=vile)

    return agents.InputGuardrail(check, **keys)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("kind", ["quick", "slower than the model", "blocking", "of the run"])
def test_a_message_that_the_sdks_guardrail_rejected_is_never_saved(memory, model, shelf, kind, streamed, monkeypatch):
    if streamed:
        monkeypatch.setattr(_Handler, "_send", send_as_a_stream)
    guardrails = [guardrail(0.1 * (kind != "quick"), run_in_parallel=kind != "blocking")]
    agent, session = sdk_agent(input_guardrails=guardrails * (kind != "of the run")), agents.SQLiteSession("s")

    async def run(text):
        config = agents.RunConfig(call_model_input_filter=MemoryFilter(memory, user="ann"))
        config.input_guardrails = guardrails * (kind == "of the run")
        if not streamed:
            return await agents.Runner.run(agent, text, session=session, run_config=config)
        result = agents.Runner.run_streamed(agent, text, session=session, run_config=config)
        return [event async for event in result.stream_events()]

    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        asyncio.run(run(f"Something vile, {kind} {streamed}"))
    asyncio.run(run("Something kind"))
    assert memory.flush() and shelf.texts() == ["Something kind"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_guardrail_that_passes_does_not_undo_one_that_has_just_refused(memory, model, shelf, streamed, monkeypatch):
    monkeypatch.setattr(_Handler, "_send", send_as_a_stream if streamed else _Handler._send)
    verdicts = [lambda *_, trips=trips: agents.GuardrailFunctionOutput(None, trips) for trips in (True, False)]
    agent = sdk_agent(input_guardrails=list(map(agents.InputGuardrail, verdicts)))
    config = agents.RunConfig(call_model_input_filter=MemoryFilter(memory, user="ann"))

    async def run():
        if not streamed:
            return await agents.Runner.run(agent, "Something foul", run_config=config)
        result = agents.Runner.run_streamed(agent, "Something foul", run_config=config)
        await asyncio.sleep(0.3)  # The run goes on until its events are read.
        return [event async for event in result.stream_events()]

    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        asyncio.run(run())
    assert memory.flush() and shelf.texts() == []


def test_no_message_of_an_input_that_the_sdks_guardrail_refused_is_saved_later(memory, model, shelf):
    refuse = agents.InputGuardrail(lambda *_: agents.GuardrailFunctionOutput(None, True), run_in_parallel=False)
    session = agents.SQLiteSession("s")

    def run(given, *guardrails):
        config = agents.RunConfig(call_model_input_filter=MemoryFilter(memory, user="ann"))
        asyncio.run(
            agents.Runner.run(sdk_agent(input_guardrails=[*guardrails]), given, session=session, run_config=config)
        )

    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        run([user("Something rank"), user("Go on")], refuse)
    run("Something kind")
    assert memory.flush() and shelf.texts() == ["Something kind"]


def test_a_nested_handoff_keeps_the_notes(memory, model, scheduler, shelf):
    shelf.notes["ann"], expert = ["I live in Leeds."], sdk_agent("expert", tools=[agents.function_tool(weather)])
    model.script += [Call("transfer_to_expert", {}), Call("weather", {})]
    run_sdk(memory, sdk_agent(handoffs=[agents.handoff(expert, nest_handoff_history=True)]), "Where do I live?")
    _, handed, after_tool = prompts(model)
    assert [str(prompt).count("</note>") for prompt in prompts(model)] == [1, 1, 1] and after_tool[:3] == handed
    assert memory.flush() and shelf.texts()[1:] == ["Where do I live?"] and len(scheduler.decided) == 1


def run_sdk(memory, agent, given, **keys):
    config = agents.RunConfig(call_model_input_filter=MemoryFilter(memory, user="ann"))
    return agents.Runner.run_sync(agent, given, run_config=config, **keys)


def test_a_handoff_keeps_the_notes_and_an_agent_used_as_a_tool_has_none(memory, model, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    tool = sdk_agent("Clerk").as_tool("clerk", "Looks things up.")
    model.script += [Call("transfer_to_expert", {}), Call("clerk", {"input": "Where does she live?"})]
    run_sdk(memory, sdk_agent(handoffs=[sdk_agent("expert", tools=[tool])]), "Where do I live?")
    assert list(map(has_notes, prompts(model))) == [True, True, False, True]
    assert memory.flush() and shelf.texts()[1:] == ["Where do I live?"] and len(scheduler.decided) == 1


def test_the_responses_api_with_its_compactions_and_its_own_history(memory, model, scheduler, shelf):
    shelf.notes["ann"] = ["I live in Leeds."]
    responses = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI())
    agent = agents.Agent("Assistant", model=responses, tools=[agents.function_tool(weather)])
    model.script.append(Call("weather", {}))
    run_sdk(memory, agent, "Weather where we live?", previous_response_id="r")
    first, after_tool = (seen.body["input"] for seen in model.seen)
    assert has_notes(first[-1]) and [item["type"] for item in after_tool] == ["function_call_output"]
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
    assert list(map(has_notes, prompts(model))) == [True, True]
    assert scheduler.decided == [events[-1][1]["messages"][-1].response_metadata["turn_id"], recall.turn_id]


@pytest.mark.slow
def test_the_manuals_samples_that_need_a_model(model, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for code in samples("integrations.md", "py"):
        exec(code, names := {})
        names["memory"].close()
    assert len(model.seen) == 3 and not faults(caplog)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chat_loop", "langchain_agent", "openai_agent"])
def test_an_example_remembers_from_one_run_to_the_next(name, model, tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.chdir(tmp_path)
    Scheduler("memory.db", "flush", one_search=True).close()
    for who, typed in (("ann", "I live in Leeds.\n+\n"), ("ann", "-\n\nWhere do I live?"), ("bob", "Where do I live?")):
        monkeypatch.setattr(sys, "argv", [name, "m", who])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert list(map(has_notes, prompts(model))) == [False, True, False]
    assert capsys.readouterr().out == "Noted.\n" * 3 and not faults(caplog)
