import pytest

from tests.agents.llm.loopback import Loopback
from tests.workflows.conftest import docs  # noqa: F401 (a fixture)


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback
