import pytest

from bearsword import Scheduler


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


class Recorder:
    """Plays `arm`, and keeps what it is told."""

    arm = 4

    def __init__(self, arms, seed, feature_names):
        self.names = feature_names
        type(self).seen, type(self).paid = [], []

    def select(self, context):
        self.seen.append(dict(zip(self.names, context.tolist(), strict=True)))
        return self.arm

    def update(self, arm, reward):
        self.paid.append(round(reward, 9))


@pytest.fixture
def recorder():
    return type("Recorder", (Recorder,), {})


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def on_file(path, clock):
    """Opens a Scheduler on `path`. Each has its own connection and its own copy of the learner, as a process has."""
    opened = []

    def open_one(learner=None, **keys):
        opened.append(Scheduler(path, learner, clock=clock, **keys))
        return opened[-1]

    yield open_one
    for scheduler in opened:
        scheduler.close()


@pytest.fixture(params=["in memory", "on a file"])
def anywhere(request, on_file, clock):
    return (
        on_file
        if request.param == "on a file"
        else lambda learner=None, **keys: Scheduler(None, learner, clock=clock, **keys)
    )
