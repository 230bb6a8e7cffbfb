"""Our agent, with another server's tools."""

import json
import os
import socket
import sys
import threading
from pathlib import Path

import pytest
import uvicorn
from typer.testing import CliRunner

from bearsword.agents.llm.agent import Agent
from bearsword.cli.main import app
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


@pytest.mark.slow
def test_a_server_at_a_url(monkeypatch):
    monkeypatch.setenv("CALLS", "calls")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(other_server.server.streamable_http_app(), log_level="critical"))
        (thread := threading.Thread(target=web.run, args=([listener],), daemon=True)).start()
        try:
            with RemoteServer("web", url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp") as server:
                server.add_to(agent := Agent("mock", ""))
                assert agent.toolbox["web_maths_add"].call({"a": 2}) == "12"
        finally:
            web.should_exit = True
            thread.join()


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
