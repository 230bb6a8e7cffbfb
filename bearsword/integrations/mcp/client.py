"""Another MCP server's tools, as tools of our agent."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from pydantic import ValidationError
from pydantic_core import to_json

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.calls import shown
from bearsword.integrations.mcp.servers_file import ServerSettings, expanded, read_servers
from bearsword.integrations.mcp.tool_names import tool_names
from bearsword.support.errors import UserError, suggest
from bearsword.tools import Tool, ToolError

MAX_TOOLS = 100
MAX_PAGES = 2000

Answer = TypeVar("Answer")


class RemoteServer:
    """It is started when it is first needed, which in a replay is never."""

    def __init__(self, name: str, settings: ServerSettings | None = None, **keys: Any) -> None:
        """`keys` are those of an entry in a file of servers."""
        self.name = name
        self.settings = settings or ServerSettings.of(f"The MCP server {name!r}", keys)
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        vars(self).pop("_connection", None)
        with suppress(ExceptionGroup):  # A lost connection was reported to the call that met it.
            self._open.close()

    def add_to(self, agent: Agent) -> None:
        """Each tool is called NAME_tool. The list and every result go on the agent's tape."""
        listing = agent.once("mcp_tools", {"server": self.name}, lambda: self._listing)
        names = tool_names(self.name, [listed["name"] for listed in listing], agent.toolbox)
        for name, listed in zip(names, listing, strict=True):
            if name in agent.toolbox:
                raise UserError(f"The agent already has a tool {name!r}. Give the server {self.name!r} another name.")
            function = self._taped(agent, name, listed["name"])
            agent.toolbox.add(Tool.from_schema(name, listed["description"], listed["schema"], function))

    def _taped(self, agent: Agent, name: str, remote_name: str) -> Callable[..., Any]:
        return lambda **arguments: agent.once(name, arguments, lambda: self._call(remote_name, arguments))

    def _call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            result = self._ask(lambda client: client.call_tool(name, arguments, self.settings.seconds))
        except RequestTimeoutError:
            raise ToolError(f"No answer came in {self.settings.seconds:g} seconds. It may still be done.") from None
        except (MCPError, ValidationError) as error:
            raise ToolError(shown(error)) from None
        if result.is_error:
            raise ToolError(shown(_text_of(result)))
        return shown(_text_of(result))

    @cached_property
    def _listing(self) -> list[dict[str, Any]]:
        try:
            tools = self._ask(_all_tools)
        except (MCPError, ValueError) as error:
            raise UserError(f"The MCP server {self.name!r} did not list its tools: {error}") from None
        wanted = list(tools) if self.settings.include_tools is None else self.settings.include_tools
        for name in (name for name in wanted if name not in tools):
            raise UserError(f"The MCP server {self.name!r} has no tool {name!r}. {suggest(name, tools)}")
        if len(wanted) > MAX_TOOLS:
            raise UserError(
                f"The MCP server {self.name!r} has over {MAX_TOOLS} tools. Choose some with `includeTools`."
            )
        return [
            {"name": name, "description": tools[name].description or name, "schema": tools[name].input_schema}
            for name in dict.fromkeys(wanted)
        ]

    def _ask(self, request: Callable[[Client], Coroutine[Any, Any, Answer]]) -> Answer:
        """A lost connection is no `ToolError`, which would be taped: a rerun must try this call again."""
        for _ in range(2):
            portal, client = self._connection
            try:
                answer: Answer = portal.call(request, client)
            except SessionNotFoundError:  # The server did not act on the request, so a new session can repeat it.
                self.close()
            except ConnectionClosedError:
                self.close()
                raise UserError(f"The MCP server {self.name!r} stopped before it answered.") from None
            else:
                return answer
        raise UserError(f"The MCP server {self.name!r} lost a new session before it answered.")

    @cached_property
    def _connection(self) -> tuple[BlockingPortal, Client]:
        settings = self.settings
        place = expanded(settings.url) or StdioServerParameters(
            command=expanded(settings.command),
            args=list(map(expanded, settings.args)),
            env={name: expanded(value) for name, value in settings.env.items()},
            cwd=settings.cwd and expanded(settings.cwd),
        )
        client = Client(
            place,
            read_timeout_seconds=settings.seconds,
            keep_open_on_network_error=bool(settings.url),
            validate_tool_results=False,
        )
        portal = self._open.enter_context(start_blocking_portal())
        try:
            return portal, self._open.enter_context(portal.wrap_async_context_manager(client))
        except Exception as error:
            self.close()
            raise UserError(f"Cannot reach the MCP server {self.name!r}: {_cause(error)}") from None


@contextmanager
def remote_servers(path: Path) -> Iterator[list[RemoteServer]]:
    """Those that a JSON file lists."""
    with ExitStack() as stack:
        yield [stack.enter_context(RemoteServer(name, settings)) for name, settings in read_servers(path).items()]


async def _all_tools(client: Client) -> dict[str, types.Tool]:
    """Only a missing cursor ends the list: a page may be empty, and so may a cursor."""
    tools: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursors[-1])
        known = len(tools)
        tools |= {tool.name: tool for tool in page.tools}
        goes_round = page.next_cursor in cursors and len(tools) == known
        if page.next_cursor is None or goes_round:
            return tools
        cursors.append(page.next_cursor)
    raise ValueError(f"its list has over {MAX_PAGES:,} pages.")


def _text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return to_json(result.structured_content).decode()
    return "\n".join(map(_text_of_block, result.content))


def _text_of_block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"(Left out, as it is not text: {block.type}.)"


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or type(error).__name__
