"""Our agent, with another server's tools."""

import json
import os
import re
import socket
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from typer.testing import CliRunner

from bearsword.agents.llm.agent import Agent
from bearsword.cli.main import app
from bearsword.integrations.mcp import client
from bearsword.integrations.mcp.client import RemoteServer
from bearsword.integrations.mcp.servers_file import read_servers
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.tools import ToolError
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.loopback import Call, Loopback
from tests.integrations.mcp import other_server

OTHER = {"command": sys.executable, "args": [other_server.__file__], "env": {"CALLS": "${LOG}"}}


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOG", str(tmp_path / "calls"))
    return lambda: Path("calls").read_text().splitlines()


def test_a_model_uses_its_tools_and_a_replay_starts_no_server(calls, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "not for other programs")
    with Loopback() as model:
        model.script += [Call("other_variable", {"name": "MODEL_KEY"}), Call("other_picture", {})]
        model.script += [Call("other_maths_add", given) for given in ({"b": 1}, {"a": -1}, {"a": 1, "b": 2})]
        for _ in range(2):
            with (
                RemoteServer("other", **OTHER) as server,
                Agent(task="Add.", tape="t.jsonl", **model.settings()) as agent,
            ):
                server.add_to(agent)
                assert agent.perform(ForcedStep(("other_maths_add",))).value == "3"
    results = [seen.request.messages[-2]["content"] for seen in model.seen[1:]]
    assert results[:2] == ["unset", "(Left out, as it is not text: image.)"]
    assert "a: Field required" in results[2] and "a is negative" in results[3]
    offered = {tool["name"]: tool for tool in model.seen[0].request.tools}["other_maths_add"]
    assert (offered["description"], offered["parameters"]["required"]) == ("Add two numbers.", ["a"])
    assert calls() == ["start", "add -1 10", "add 1 2"]


@pytest.mark.slow
def test_a_workflow_run_resumes_without_calling_again(calls):
    Path("servers.json").write_text(json.dumps({"mcpServers": {"other": OTHER | {"includeTools": ["maths.add"]}}}))
    steps = '[{tool: other_maths_add, with: {a: 5}}, {tool: memory_new, with: {title: Sum, text: "${{result}}"}}]'
    Path("w.yaml").write_text(f"steps: {steps}")
    for _ in range(2):
        result = CliRunner().invoke(app, ["workflow", "run", "w.yaml", "--mcp", "servers.json", "--notes", "n.db"])
        assert result.exit_code == 0, result.exception
    assert NoteStore("n.db").get(1000).text == "15" and calls() == ["start", "add 5 10", "start"]
    assert "other_variable" not in next(Path("tapes").iterdir()).read_text()


@pytest.mark.slow
def test_a_server_that_hangs_is_an_error_and_one_that_dies_stops_the_run(calls):
    with RemoteServer("other", **OTHER) as server, Agent("mock", "", tape="t.jsonl") as agent:
        server.add_to(agent)
        server.settings = server.settings.model_copy(update={"seconds": 0.2})
        with pytest.raises(ToolError, match="No answer came"):
            agent.toolbox["other_hang"].call({})
        server.settings = server.settings.model_copy(update={"seconds": 60})
        with pytest.raises(UserError, match="stopped before it answered"):
            agent.toolbox["other_crash"].call({})
        assert agent.toolbox["other_maths_add"].call({"a": 1}) == "11"
    assert '"name":"other_crash"' not in Path("t.jsonl").read_text()


@pytest.mark.slow
def test_our_agent_can_use_our_server_but_never_loses_its_own_tools():
    ours = {"command": sys.executable, "args": ["-m", "bearsword", "mcp", "--notes", "shared.db"]}
    with RemoteServer("team", **ours, env={"PYTHONPATH": os.environ.get("PYTHONPATH", "")}) as server:
        server.add_to(agent := Agent("mock", ""))
        agent.perform(ForcedStep(("team_memory_new",), prompt="Bears sleep."))
        with pytest.raises(UserError, match="already has a tool 'team_memory_read'"):
            server.add_to(agent)
    assert NoteStore("shared.db").get(1000).text == "Bears sleep." and 1000 not in agent.store


@contextmanager
def on_the_web(application):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(application, log_level="critical"))
        (thread := threading.Thread(target=web.run, args=([listener],), daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            web.should_exit = True
            thread.join()


@pytest.mark.slow
def test_a_server_at_a_url(monkeypatch):
    monkeypatch.setenv("CALLS", "calls")
    with on_the_web(other_server.server.streamable_http_app()) as url, RemoteServer("web", url=url) as server:
        server.add_to(agent := Agent("mock", ""))
        assert agent.toolbox["web_maths_add"].call({"a": 2}) == "12"


class SessionServer:
    """It speaks a 2025 version, which has sessions. `pages` maps a cursor to names and the next one."""

    def __init__(self, pages):
        self.pages, self.session, self.called, self.forgets_on = pages, 1, [], []

    async def answer(self, request):
        message = await request.json()
        method, given = message["method"], message.get("params") or {}
        if self.forgets_on[:1] == [method]:
            self.forgets_on.pop(0)
            self.session += 1
        if method != "initialize" and request.headers.get("mcp-session-id") != str(self.session):
            return Response(status_code=404 if "mcp-session-id" in request.headers else 400)
        if "id" not in message:
            return Response(status_code=202)
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": self.result(method, given)}
        return JSONResponse(reply, headers={"mcp-session-id": str(self.session)})

    def result(self, method, given):
        if method == "initialize":
            about = {"name": "old", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        if method == "tools/list":
            names, cursor = self.pages[given.get("cursor")]
            return {
                "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names],
                "nextCursor": cursor,
            }
        self.called.append(given["name"])
        return {"content": [{"type": "text", "text": given["name"]}]}

    @contextmanager
    def lending(self, name="web", agent=None, **keys):
        """The tools that an agent gains."""
        agent = agent or Agent("mock", "", tape="t.jsonl")
        own, application = set(agent.toolbox), Starlette(routes=[Route("/mcp", self.answer, methods=["POST"])])
        with on_the_web(application) as url, RemoteServer(name, url=url, **keys) as server, agent:
            server.add_to(agent)
            yield {name: tool for name, tool in agent.toolbox.items() if name not in own}


def test_an_expired_session_is_started_again_and_each_call_is_made_once():
    web = SessionServer({None: (["a"], "next"), "next": (["b"], None)})
    web.forgets_on = ["tools/list", "tools/call"]
    with web.lending(type="streamable-http") as tools:
        assert tools["web_a"].call({}) == "a"
        web.forgets_on = ["tools/call"] * 2
        with pytest.raises(UserError, match="'web' lost a new session"):
            tools["web_b"].call({})
        assert tools["web_a"].call({}) == "a"
    assert web.called == ["a", "a"] and '"name":"web_b"' not in Path("t.jsonl").read_text()


@pytest.mark.parametrize(
    "pages",
    [
        {None: ([], "1"), "1": (["a"], "2"), "2": ([], "3"), "3": (["b"], None)},
        {None: (["a"], ""), "": (["b"], None)},
        {None: (["a", "b"], ""), "": (["a", "b"], "")},
    ],
    ids=["empty pages", "an empty cursor", "a cursor that leads back"],
)
def test_tools_are_listed_to_the_end(pages):
    with SessionServer(pages).lending() as tools:
        assert list(tools) == ["web_a", "web_b"]


def test_a_tool_is_found_after_thousands_and_an_endless_list_is_an_error(monkeypatch):
    web = SessionServer({None: (list(map(str, range(2500))), "1"), "1": (["last"], None)})
    with web.lending(includeTools=["last"], agent=Agent("mock", "")) as tools:
        assert list(tools) == ["web_last"]
    monkeypatch.setattr(client, "MAX_PAGES", 1)
    with pytest.raises(UserError, match="did not list its tools: its list has over 1 pages"), web.lending():
        pass


def test_long_and_similar_names_each_reach_their_own_tool():
    long = "list_the_pull_requests_of_a_repository_that_belongs_to_an_organisation"
    names = [f"{long}_open", f"{long}_closed", f"{long}_a_{long}", f"{long}_b_{long}", "a.b", "a_b", "検索", "保存"]
    with SessionServer({None: ([*names, "x" * 99], None)}).lending() as tools:
        assert [tool.call({}) for tool in tools.values()] == [*names, "x" * 99]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in tools)
    assert {"web_a_b", "web_" + "x" * 60} < set(tools) and "_open_" in next(iter(tools))


def test_two_servers_with_long_and_similar_names_can_both_be_added():
    agent = Agent("mock", "")
    with (
        SessionServer({None: (["a"], None)}).lending("s" * 70 + "1", agent) as first,
        SessionServer({None: (["a"], None)}).lending("s" * 70 + "2", agent) as second,
    ):
        assert len(first | second) == 2


@pytest.mark.parametrize("spelling", ["http", "streamable-http", "streamableHttp", "streamable_http"])
def test_each_spelling_of_the_http_transport_is_read(spelling):
    Path("s.json").write_text(json.dumps({"mcpServers": {"a": {"type": spelling, "url": "http://127.0.0.1/mcp"}}}))
    assert list(read_servers(Path("s.json"))) == ["a"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"command": "./absent"}, "Cannot reach the MCP server 'x'.*No such file"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "Cannot reach the MCP server 'x'"),
        ({"command": "./absent", "env": {"A": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE"),
    ],
)
def test_a_server_that_does_not_start_is_named(keys, said):
    with RemoteServer("x", **keys) as server, pytest.raises(UserError, match=said):
        server.add_to(Agent("mock", ""))


def test_a_file_as_other_clients_save_it():
    servers = {"a": {"type": "stdio", "command": "a", "args": [80], "env": {"ON": True}}, "b": {"disabled": True}}
    text = json.dumps({"theme": "dark", "servers": servers}, indent="\t").replace("\n", "\r\n")
    Path("s.json").write_bytes(text.encode("utf-8-sig"))
    assert [(name, one.args, one.env) for name, one in read_servers(Path("s.json")).items()] == [
        ("a", ["80"], {"ON": "true"})
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"mcpServers":\n{,}}', "line 2: not valid JSON"),
        ("[]", "lists no servers"),
        ('{"mcpServers": {"a": {}}}', "either a `command` or a `url`"),
        ('{"mcpServers": {"a": {"command": "a", "excludeTools": ["rm"]}}}', "unknown key 'excludeTools'"),
        ('{"mcpServers": {"a": {"command": "a", "env": ["KEY=hush"]}}}', "expected names with text"),
    ],
)
def test_a_bad_file_is_explained(text, said):
    Path("s.json").write_text(text)
    with pytest.raises(UserError, match=said) as refusal:
        read_servers(Path("s.json"))
    assert "hush" not in str(refusal.value)
