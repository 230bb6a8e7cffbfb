import socket

import pytest

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.outbox import courier
from tests.agents.llm.loopback import KEY, Loopback, Raw, Say
from tests.integrations.doubles import Scripted, Shelf
from tests.scheduling.live.conftest import Clock

TEXT = {"type": "output_text", "text": "Noted.", "annotations": []}
MESSAGE = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [TEXT]}
RESPONSE = {"id": "r", "object": "response", "created_at": 0, "model": "m", "status": "completed", "output": [MESSAGE]}


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """Telemetry and tracing are off, and a test fails if it looks up or calls any other machine all the same."""
    for name in ("MEM0_TELEMETRY", "LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
    monkeypatch.setenv("MEM0_DIR", str(tmp_path / "mem0"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    look_up, strangers = socket.getaddrinfo, []

    def loopback_only(host, *rest, **keys):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            strangers.append(host)
            raise OSError(f"A test may not reach {host}.")
        return look_up(host, *rest, **keys)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    yield
    assert strangers == []


@pytest.fixture
def model(offline, monkeypatch):
    """A server that says "Noted.", to which every OpenAI client turns."""
    with Loopback() as server:
        server.answer = lambda seen: Raw(200, RESPONSE) if seen.format == "responses" else Say("Noted.")
        monkeypatch.setenv("OPENAI_BASE_URL", server.settings()["api_base"])
        monkeypatch.delenv("OPENAI_API_BASE", raising=False)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server
    assert server.refusals == []


@pytest.fixture(autouse=True)
def no_courier_outlives_its_test():
    yield
    for left in list(courier._couriers):
        left._closed = True
        courier._couriers.discard(left)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def shelf():
    return Shelf()


@pytest.fixture
def place(request):
    """Where `scheduler` keeps its state: in memory or, in a module that has `ON_BOTH`, also on a server."""
    return request.getfixturevalue("url") if getattr(request, "param", None) == "server" else None


def pytest_generate_tests(metafunc):
    if getattr(metafunc.module, "ON_BOTH", False) and "place" in metafunc.fixturenames:
        server = (
            [] if metafunc.definition.get_closest_marker("local") else [pytest.param("server", marks=pytest.mark.slow)]
        )
        metafunc.parametrize("place", ["here", *server], indirect=True)


@pytest.fixture
def scheduler(clock, place):
    with Scripted(path=place, clock=clock) as made:
        yield made


@pytest.fixture
def memory(shelf, scheduler):
    with ScheduledMemory(shelf, scheduler) as made:
        yield made
