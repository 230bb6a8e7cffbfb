"""Small tasks, written as a user would, that each deny a learner something."""

from random import Random

from examples.cafe_task import Cafe


class Marked:
    """A few words mark the quarter of turns that need a read. Only those turns pay, and only if they read."""

    MARKS = ("earlier", "remember", "again", "told")
    OTHERS = tuple(f"w{number}" for number in range(300))

    def __init__(self, seed):
        self.random, self.needs = Random(seed), []

    def reset(self):
        self.turn = 0
        return self.next_text()

    def next_text(self):
        words, self.need = self.random.choices(self.OTHERS, k=self.random.randint(5, 14)), self.random.random() < 0.25
        if self.need:
            words.insert(self.random.randrange(len(words)), self.random.choice(self.MARKS))
        return " ".join(words)

    def step(self, reads, write):
        self.turn += 1
        self.needs.append(self.need)
        reward = float(self.need and reads > 0)
        return (self.next_text() if self.turn < 100 else None), reward


class Silent(Cafe):
    """No text."""

    def next_customer(self):
        super().next_customer()
        return ""


class Late(Cafe):
    """Each reward comes three turns after the turn that earned it."""

    def reset(self):
        self.owed = [0.0] * 3
        return super().reset()

    def step(self, reads, write):
        text, reward = super().step(reads, write)
        self.owed.append(reward)
        return text, sum(self.owed) if text is None else self.owed.pop(0)


class AtTheEnd(Cafe):
    """An episode's rewards all come on its last turn."""

    def reset(self):
        self.owed = 0.0
        return super().reset()

    def step(self, reads, write):
        text, reward = super().step(reads, write)
        self.owed += reward
        return text, self.owed if text is None else 0.0


class Mended(Cafe):
    """Reads bring nothing for the first 2,000 turns."""

    turns = 0

    def step(self, reads, write):
        self.turns += 1
        return super().step(reads if self.turns > 2000 else 0, write)
