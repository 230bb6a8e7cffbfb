"""A made-up assistant whose notes, needs and replies are known, played through a Scheduler."""

import random
import string
from dataclasses import dataclass, field

DAY = 86_400


def _words(chance, count):
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(count))


_CHANCE = random.Random(0)
NOTES = [_words(_CHANCE, _CHANCE.randint(4, 40)) for _ in range(300)]


def quoting(shown, needed, chance):
    return " - ".join(row[1] for row in shown if row[0] in needed)


REPLIES = {
    "parrots every note": lambda shown, needed, chance: " ".join(row[1] for row in shown),
    "parrots at random": lambda shown, needed, chance: " ".join(row[1] for row in shown if chance.random() < 0.25),
    "parrots the first notes": lambda shown, needed, chance: " ".join(row[1] for row in shown[:3]),
    "quotes nothing": lambda shown, needed, chance: "Certainly, happy to help with that request.",
    "is in another language": lambda shown, needed, chance: "承知しました。週末の予定を確認します。",
}


@dataclass
class Shop:
    """A third of the turns need two notes, which tend to be good matches, and new. Their words give them away."""

    scheduler: object
    reply: object = quoting
    reward: object = None
    columns: int = 4
    users: int = 80
    seed: int = 0
    turn: int = 0
    totals: dict = field(default_factory=lambda: dict.fromkeys(("found", "top_found", "tokens", "top_tokens"), 0))

    def play(self, turns):
        """Recall and tokens over these turns, as shares of each-turn's."""
        before = dict(self.totals)
        for _ in range(turns):
            self.turn += 1
            self._take_turn(random.Random(f"{self.seed} {self.turn}"))
        gained = {name: total - before[name] for name, total in self.totals.items()}
        return gained["found"] / gained["top_found"], gained["tokens"] / gained["top_tokens"]

    def _take_turn(self, chance):
        asks, now, visit = chance.random() < 1 / 3, self.scheduler.clock(), self.turn // 4
        text = chance.choice(["What did we agree?", "Remind me of the plan"] if asks else ["Nice day", "Thanks a lot"])
        ids, ages = chance.sample(range(len(NOTES)), 30), [chance.expovariate(1 / 20) for _ in range(30)]
        found = [(id, NOTES[id], 9 - rank / 4, now - ages[rank] * DAY)[: self.columns] for rank, id in enumerate(ids)]
        weights = [1 / (1 + rank) / (2 + age) for rank, age in enumerate(ages)]
        needed = set(chance.choices(ids, weights, k=2 * asks))
        decision = self.scheduler.decide(visit, text, may_delay=True, user=visit % self.users)
        shown = self.scheduler.pick(decision.id, found[: decision.depth]) if decision.reads else []
        for prefix, rows in (("", shown), ("top_", found[:10])):
            self.totals[prefix + "found"] += sum(row[0] in needed for row in rows)
            self.totals[prefix + "tokens"] += sum(len(row[1]) for row in rows) / 4
        self.scheduler.done(decision.id, tokens=sum(len(row[1]) for row in shown) / 4)
        if self.reply:
            self.scheduler.replied(decision.id, self.reply(shown, needed, chance), shown, [text])
        if self.reward:
            self.scheduler.reward(decision.id, self.reward(len(needed - {row[0] for row in shown}), chance))
