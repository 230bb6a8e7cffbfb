"""A store, and a real Scheduler that keeps a list of what it is told."""

import json
from collections import defaultdict, deque
from threading import Event

from bearsword import Scheduler
from bearsword.memory.ranking import terms


class Shelf:
    def __init__(self):
        self.notes, self.searches, self.faults = defaultdict(list), [], set()
        self.may = {"search": Event(), "add": Event()}
        self.release()

    def release(self):
        for gate in self.may.values():
            gate.set()

    def search(self, user, query, count):
        self._enter("search")
        self.searches.append((user, query, count))
        return [(at, note) for at, note in enumerate(self.notes[user]) if set(terms(note)) & set(terms(query))][:count]

    def add(self, user, text):
        self._enter("add")
        self.notes[user].append(text)
        return len(self.notes[user]) - 1

    def _enter(self, method):
        assert self.may[method].wait(30)
        if method in self.faults:
            raise ConnectionError("The store is down.")


class Scripted(Scheduler):
    def __init__(self, learner="each-turn", **settings):
        super().__init__(learner=learner, one_search=True, **settings)
        self.steps = deque()
        """The reads and the write of the next turns, in place of the learner's."""
        self.decided, self.clearings = [], []
        self.read, self.wrote, self.tokens = {}, {}, {}

    def decide(self, *arguments):
        decision = super().decide(*arguments)
        self.decided.append(decision.id)
        reads, write = self.steps.popleft() if self.steps else (decision.reads, decision.write)
        return decision._replace(reads=reads, write=write)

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


def say(memory, history, text, **who):
    """One turn of a chat loop, with its write finished."""
    history.append(user(text))
    turn = memory.turn(history, **{"user": "ann", **who})
    history.append(assistant(f"Reply to {text}"))
    memory.flush()
    return turn
