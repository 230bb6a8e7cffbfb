import pytest

from tests.agents.llm.loopback import MODELS, Loopback


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


@pytest.fixture(params=list(MODELS))
def wire(request):
    """The name of each provider's format."""
    return request.param


@pytest.fixture
def waits(monkeypatch):
    """The waits between retries, which are recorded and not slept."""
    asked = []
    monkeypatch.setattr("bearsword.agents.llm.providers.provider.sleep", asked.append)
    return asked
