"""A store, and a real Scheduler that keeps a list of what it is told."""

import json
from collections import defaultdict, deque
from threading import Event
from time import monotonic, sleep

from bearsword import Scheduler
from bearsword.bandits.arms import DEPTHS
from bearsword.integrations.notes import DatedNote
from bearsword.memory.ranking import Bm25


class Shelf:
    def __init__(self):
        self.notes, self.searches, self.faults = defaultdict(list), [], set()
        self.may = {"search": Event(), "add": Event(), "forget": Event()}
        self.release()

    def release(self):
        for gate in self.may.values():
            gate.set()

    def search(self, user, query, count):
        self._enter("search")
        self.searches.append((user, query, count))
        index, notes = Bm25(), list(self.notes[user])
        for at, note in enumerate(notes):
            index.add(at, note)
        return [(at, notes[at]) for at in index.best(query, count)]

    def add(self, user, text):
        self._enter("add")
        self.notes[user].append(text)
        return len(self.notes[user]) - 1

    def forget(self, user):
        self._enter("forget")
        self.notes.pop(user, None)

    def texts(self, user="ann"):
        """Without their times and speakers."""
        return [DatedNote.parsed(note).text for note in self.notes[user]]

    def _enter(self, method):
        assert self.may[method].wait(30)
        if method in self.faults:
            raise ConnectionError("The store is down.")


class BatchingShelf(Shelf):
    def __init__(self):
        super().__init__()
        self.batches = []

    def add_many(self, user, texts):
        self._enter("add")
        self.batches.append(len(texts))
        return [self.add(user, text) for text in texts]


class Scripted(Scheduler):
    def __init__(self, learner="each-turn", path=None, **settings):
        super().__init__(path, learner, one_search=True, **settings)
        self.steps = deque()
        """The reads and the write of the next turns, in place of the learner's."""
        self.decided, self.clearings = [], []
        self.read, self.wrote, self.tokens = {}, {}, {}

    def decide(self, *arguments, **keys):
        decision = super().decide(*arguments, **keys)
        self.decided.append(decision.id)
        reads, write = self.steps.popleft() if self.steps else (decision.reads, decision.write)
        depth = decision.depth if reads == decision.reads else DEPTHS[reads]
        return decision._replace(reads=reads, write=write, depth=depth)

    def done(self, id, read=None, wrote=None, **more):
        super().done(id, read, wrote, **more)
        for reports, ids in ((self.read, read), (self.wrote, wrote)):
            if ids is not None:
                reports[id] = [tuple(json.loads(one)) for one in ids]
        self.tokens.setdefault(id, more.get("tokens"))

    def cleared(self, conversation):
        super().cleared(conversation)
        self.clearings.append(len(self.decided))


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def eventually(condition):
    """For what another thread or process is to bring about."""
    deadline = monotonic() + 30
    while not condition() and monotonic() < deadline:
        sleep(0.01)
    return condition()


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("memory*") if not path.name.endswith(("-shm", "-locks")))


def say(memory, history, text, **who):
    """One turn of a chat loop, with its write finished."""
    history.append(user(text))
    turn = memory.turn(history, **{"user": "ann", **who})
    history.append(assistant(f"Reply to {text}"))
    memory.flush()
    return turn
