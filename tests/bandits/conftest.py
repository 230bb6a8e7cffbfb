import numpy as np
import pytest

from bearsword import bandits
from bearsword.bandits.features import USUAL_FEATURES
from bearsword.bandits.saved import SavedLearner, SavedPart
from bearsword.tasks.maze.features import Feature


@pytest.fixture(scope="session")
def make_any(tmp_path_factory):
    """`bandits.make`, which also has a network at hand for `ppo`, and the feature that `question-mark` needs."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("ppo") / "ppo.json"
    shapes = {"first": (len(Feature) + 1, 8), "second": (9, 8), "last": (9, 12)}
    state = {name: random.normal(size=shape).tolist() for name, shape in shapes.items()}
    SavedLearner(kind="ppo", training_turns=0, parts=[SavedPart(arms=12, state=state)]).write(path)
    features = ["question_mark" if name == "armed" else name for name in USUAL_FEATURES]
    needs = {"ppo": {"warm_start": path}, "question-mark": {"features": features}}
    return lambda kind, **keys: bandits.make(kind, **needs.get(kind, {}) | keys)


@pytest.fixture(scope="session")
def contexts():
    """Distinct observations, in episodes of 40 turns."""
    rows = np.random.default_rng(0).integers(2, size=(600, len(Feature))).astype(np.float32)
    rows[:, Feature.SINCE_WRITE] = np.linspace(0, 1, len(rows))
    rows[:, Feature.CONTEXT_SIZE] = 0.25
    rows[:, Feature.EPISODE_TIME] = np.arange(len(rows)) % 40 / 40
    return rows
