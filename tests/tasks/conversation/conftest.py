from pathlib import Path

import pytest

PUBLIC = Path(__file__).parents[4] / "shared" / "data"


@pytest.fixture
def public():
    """The folder that holds LoCoMo and PrefEval."""
    if not PUBLIC.is_dir():
        pytest.skip(f"LoCoMo and PrefEval are not in {PUBLIC}")
    return PUBLIC
