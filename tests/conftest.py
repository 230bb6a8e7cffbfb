import json
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

RECORDED = Path(__file__).parents[2] / "shared" / "recorded"


@pytest.fixture
def recorded():
    """Reads a recorded Gemini run by its name."""
    if not RECORDED.is_dir():
        pytest.skip(f"the recorded Gemini runs are not in {RECORDED}")
    return lambda name: json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))
