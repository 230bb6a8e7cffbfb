"""Sweeps of a text environment that takes no time of its own."""

import time
from collections.abc import Iterator

from benchmarks.timing import medians, sweep

TURNS, TARGET = 40_000, 20_000
BANDITS = {
    "no forcing": {"kind": "fixed", "arm": 0},
    "ucb1": "ucb1",
    "uniform": "uniform",
    "each-turn": "each-turn",
    "default": "default",
}


class Password:
    """A word is told, and is asked for 19 turns later."""

    def reset(self, *, seed):
        self.word, self.turn = f"w{seed % 100}", 0
        return f"The password is {self.word}.", {}

    def step(self, action):
        self.turn += 1
        text = "What is the password?" if self.turn == 19 else f"You wait. It is minute {self.turn}."
        return text, float(action == self.word and self.turn == 20), self.turn == 20, False, {}


def policy(prompt: str) -> str:
    return prompt.partition("password is ")[2].partition(".")[0] or "wait"


def turns_a_second(bandit: object, **keys: object) -> float:
    """Of CPU time, for a whole sweep with its files."""
    scenario, start = {"task": "text", "env": Password, "context": 4}, time.process_time()
    sweep(turns=TURNS, scenarios=scenario, agent={"policy": policy}, bandits=bandit, **keys)
    return TURNS / (time.process_time() - start)


def measure() -> Iterator[str]:
    for name, bandit in BANDITS.items():
        (rate,) = medians(lambda bandit=bandit: turns_a_second(bandit), rounds=3)
        yield f"{name}: {rate:,.0f} turns/s (target {TARGET:,}: {'met' if rate >= TARGET else 'MISSED'})"
    yield f"uniform, with tapes: {turns_a_second('uniform', tapes=True):,.0f} turns/s"
