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


class Junction:
    """A sign at the start says which way to turn at the end of a hall. A guess is right half of the time."""

    def __init__(self, seed, context=4):
        self.random, self.context = Random(seed), context

    def reset(self):
        self.turn, self.length, self.saved = 0, self.random.randint(7, 13), False
        return "You see a sign."

    def step(self, reads, write):
        self.saved |= (write == 1 and self.turn == 0) or (write == 2 and self.turn < self.context)
        self.turn += 1
        reward = self.turn == self.length and ((reads > 0 and self.saved) or self.random.random() < 0.5)
        texts = {-1: "You are at a junction.", 0: "You see a door.", 1: None}
        return texts.get(self.turn - self.length, "You are in a hall."), float(reward)


def lagging(task, lag):
    """Each reward comes `lag` turns after the turn that earned it, or at the episode's end if that is sooner."""

    class Lagging(task):
        def reset(self):
            self.owed = [0.0] * lag
            return super().reset()

        def step(self, reads, write):
            text, reward = super().step(reads, write)
            self.owed.append(reward)
            return text, sum(self.owed) if text is None else self.owed.pop(0)

    return Lagging


def rescaled(task, offset, scale):
    class Rescaled(task):
        def step(self, reads, write):
            text, reward = super().step(reads, write)
            return text, offset + scale * reward

    return Rescaled


def with_stray(task, turn):
    """The reward of this turn of the run is -100."""

    class Stray(task):
        turns = -1

        def step(self, reads, write):
            self.turns += 1
            text, reward = super().step(reads, write)
            return text, -100.0 if self.turns == turn else reward

    return Stray


Late = lagging(Cafe, 3)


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
