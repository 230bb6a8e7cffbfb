from pathlib import Path

import pytest

PUBLIC = Path(__file__).parents[4] / "shared" / "data"


@pytest.fixture
def public():
    """The folder that holds the public data sets."""
    if not PUBLIC.is_dir():
        pytest.skip(f"The public data sets are not in {PUBLIC}")
    return PUBLIC
