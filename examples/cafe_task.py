"""A task of your own. Try it with: bearsword run configs/own-task.yaml"""

from collections import deque
from random import Random

DRINKS = ["tea", "cocoa", "coffee", "juice"]


class Cafe:
    """Customers say once what they drink, and later ask for the usual."""

    def __init__(self, seed, context=4, visits=60):
        self.random, self.context, self.visits = Random(seed), context, visits

    def reset(self):
        self.met, self.recent, self.notes, self.turn = 0, deque(maxlen=self.context), set(), 0
        return self.next_customer()

    def next_customer(self):
        self.returning = self.met > 0 and self.random.random() < 0.4
        if self.returning:
            self.customer = self.random.randrange(self.met)
            return "The usual, please."
        self.customer, self.met = self.met, self.met + 1
        self.recent.append(self.customer)
        return f"I am new here, and I always drink {self.random.choice(DRINKS)}."

    def step(self, reads, write):
        remembered = self.customer in self.recent or (reads > 0 and self.customer in self.notes)
        reward = float(self.returning and remembered)
        if write:  # 1 saves the newest order, and 2 summarises all that is in the context.
            self.notes.update(self.recent if write == 2 else [self.recent[-1]])
        self.turn += 1
        return (self.next_customer() if self.turn < self.visits else None), reward
