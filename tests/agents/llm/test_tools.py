import asyncio
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from bearsword.agents.mock.fillers import from_schema
from bearsword.support.errors import UserError
from bearsword.tools import Tool, ToolError
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.scripts import calls, scripted


class Point(BaseModel):
    x: int
    y: float = 0.0


def find(schema: Annotated[str, "What to find"], count: int = 3):
    """Find things."""
    return schema, count


def test_a_typed_function_is_a_tool():
    tool = Tool.of(find)
    assert (tool.name, tool.description, tool.required) == ("find", "Find things.", ["schema"])
    assert tool.parameters["properties"]["schema"] == {"type": "string", "description": "What to find"}
    assert tool.call({"schema": 7, "count": "2"}) == ("7", 2)


@pytest.mark.parametrize("arguments", [{}, {"schema": "a", "count": "many"}, {"schema": "a", "limit": 1}])
def test_bad_arguments_are_explained(arguments):
    with pytest.raises(ToolError, match="It takes: schema, count"):
        Tool.of(find).call(arguments)


def test_a_function_that_cannot_be_a_tool_is_refused():
    def untyped(x): ...
    def starred(*x: int): ...

    for function, cause in ((untyped, "a type"), (starred, "named arguments"), (lambda: 0, "name is 1 to 64")):
        with pytest.raises(UserError, match=cause):
            Tool.of(function)


def test_the_mock_can_fill_a_tool_that_it_has_never_met():
    def plot(
        point: Point,
        colour: Literal["red", "blue"],
        size: Annotated[int, Field(ge=5)],
        labels: Annotated[list[str], Field(min_length=1)],
        pair: tuple[int, bool],
        note: str | None,
    ):
        return point, colour, size, labels, pair, note

    tool = Tool.of(plot)
    assert tool.call(from_schema(tool.parameters, "hi")) == (Point(x=1), "red", 5, ["hi"], (1, True), "hi")


async def double(number: int) -> int:
    await asyncio.sleep(0)
    if number < 0:
        raise ToolError("Too small.")
    return 2 * number


def test_an_async_tool_is_awaited_even_within_a_running_loop_or_another_tool():
    async def outer(number: int) -> int:
        return Tool.of(double).call({"number": number})

    assert Tool.of(double).call({"number": 2}) == asyncio.run(outer(2)) == Tool.of(outer).call({"number": 2}) == 4
    with pytest.raises(ToolError, match="Too small"):
        Tool.of(double).call({"number": -1})


def test_async_tools_keep_their_loop_between_calls_and_after_an_exit():
    async def loop():
        return asyncio.get_running_loop()

    async def leave():
        raise SystemExit(4)

    first = Tool.of(loop).call({})
    with pytest.raises(SystemExit):
        Tool.of(leave).call({})
    assert Tool.of(loop).call({}) is first and first.is_running()


def test_a_recorded_async_tool_runs_once_and_then_replays(tmp_path):
    sent = []

    async def send(text: str) -> str:
        sent.append(text)
        return "It is sent."

    for _ in range(2):
        agent, _, _ = scripted(calls(("send", {"text": "hi"})), tape=tmp_path / "tape.jsonl")
        with agent:
            agent.toolbox.add(agent.recorded(send))
            assert agent.perform(ForcedStep(("send",))).value == "It is sent."
    assert sent == ["hi"]
