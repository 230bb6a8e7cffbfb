from contextlib import ExitStack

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


class Prompt(Scheduler):
    """Settles what is overdue before each decision, as on a file. With a server, a thread does that in its own time."""

    def decide(self, *arguments, **keys):
        while self._settle_some():
            pass
        return super().decide(*arguments, **keys)


@pytest.fixture
def on_server(url, clock):
    """`on_file`, for a database."""
    with ExitStack() as stack:
        yield lambda learner=None, **keys: stack.enter_context(Prompt(url, learner, clock=clock, **keys))


@pytest.fixture(params=["on_file", "on_server"])
def shared(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def location(request, shared):
    return request.getfixturevalue("path" if request.node.callspec.params["shared"] == "on_file" else "url")


@pytest.fixture
def in_memory(clock):
    return lambda learner=None, **keys: Scheduler(None, learner, clock=clock, **keys)


@pytest.fixture(params=["in_memory", "on_file", "on_server"])
def anywhere(request):
    return request.getfixturevalue(request.param)
