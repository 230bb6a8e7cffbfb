"""A scripted policy of your own. Name it in a config as `agent: examples.trail_agent:TrailAgent`.

It steps to the neighbour that it remembers visiting least. It remembers only its last `context` exchanges, so it
goes round in circles unless it is made to write its trail down and read it back.
"""

import random
from collections import Counter, deque

STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


class TrailAgent:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def begin(self, briefing):
        if not briefing.notes_kept:
            self.note = set()
        self.forget(briefing.context)

    def forget(self, context):
        self.exchanges = deque(
            maxlen=context
        )  # Each is a set of visits: a place, and a number that tells two visits apart.

    def see(self, sight):
        self.sight = sight
        self.visit = (sight.position, self.random.random())

    def read(self):
        self.exchanges.append(frozenset(self.note))

    def write(self, summary):
        self.note |= {self.visit}.union(*self.exchanges) if summary else {self.visit}
        self.exchanges.append(frozenset())

    def move(self):
        sight = self.sight
        visits = Counter(place for place, _ in frozenset().union(*self.exchanges))
        self.exchanges.append({self.visit})
        if sight.sword_near:
            return "take"
        if sight.bear_near and sight.armed:
            return "fight"
        x, y = sight.position
        ways = [word for word, (dx, dy) in STEPS.items() if sight.view[2 + dy][2 + dx] not in "■◎"]
        self.random.shuffle(ways)
        return min(ways, key=lambda word: visits[x + STEPS[word][0], y + STEPS[word][1]], default="wait")
