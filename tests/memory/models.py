import pytest

from bearsword.memory import embedders
from bearsword.support.errors import UserError


def available(name):
    """A built-in embedder, or a skip where its model cannot be had."""
    try:
        embedders.BUILT_IN[name](["ready"])
    except UserError as error:
        pytest.skip(f"The embedding model is not available: {error}")
    return embedders.BUILT_IN[name]
