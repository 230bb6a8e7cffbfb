import gc
import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres.server import Server, programs

gc.set_threshold(50_000)  # Imports and compiling make millions of objects, and little garbage.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A job in the background ignores Ctrl-C, and so would the sweeps that tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

RECORDED = Path(__file__).parents[2] / "shared" / "recorded"


@pytest.fixture
def recorded():
    """Reads a recorded Gemini run by its name."""
    if not RECORDED.is_dir():
        pytest.skip(f"the recorded Gemini runs are not in {RECORDED}")
    return lambda name: json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def new_server():
    """Starts a PostgreSQL server, for a test that stops it. CI sets the variable, so that it cannot skip these."""
    if not programs():
        (pytest.fail if "BEARSWORD_NEEDS_POSTGRES" in os.environ else pytest.skip)("needs PostgreSQL and psycopg")
    return Server


@pytest.fixture(scope="session")
def server(new_server):
    with new_server(fsync="off") as started:
        yield started


@pytest.fixture
def url(server):
    """That of an empty schema."""
    return server.url()
