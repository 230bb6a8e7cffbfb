"""Vowpal Wabbit choosing among a search's candidates, with all that `default` sees of them. It learns from rewards.

Both ways write once a conversation, as `default` does.
"""

import math
from random import Random

from vowpalwabbit import Workspace

from benchmarks.rival import EXPLORATIONS


def features_of(note):
    return {
        "rank": math.log1p(note.rank),
        "score": math.log1p(note.score),
        "length": math.log(note.tokens / 64),
        "age": math.log1p(note.age),
    }


def listed(features):
    return " ".join(f"{name}:{value:.3f}" for name, value in features.items())


class _Picking:
    def __init__(self, arms, seed, explore="epsilon 0.1", rate=0.5, token_cost=0.1):
        self.random, self.token_cost, self.examples = Random(seed), token_cost, []
        self.workspace = Workspace(
            f"--cb_explore_adf -q sa -q wa {EXPLORATIONS[explore]} -l {rate} --random_seed {seed} --quiet"
        )

    def decide(self, turn):
        position, self.examples = int(sum(turn.episode)), []
        turn.episode, words = [position + 1], " ".join(f"w{code}:{len(turn.words) ** -0.5:.3f}" for code in turn.words)
        self.shared = (
            f"shared |s one p{min(position, 5)} length:{turn.features[7]:.3f} asks:{turn.features[8]} |w {words}"
        )
        return 9, []

    def draw(self, actions):
        chances = self.workspace.predict([self.shared, *actions])
        (choice,) = self.random.choices(range(len(actions)), chances)
        return actions, choice, chances[choice]

    def teach(self, drawn, reward):
        actions, choice, chance = drawn
        self.workspace.learn(
            [self.shared, *actions[:choice], f"0:{-reward}:{chance} {actions[choice]}", *actions[choice + 1 :]]
        )


class Sets(_Picking):
    """One choice among sets: none, or the best few by rank, by recent score, or by that for each token."""

    def pick(self, record, candidates, text):
        orders = {
            "rank": candidates,
            "recent": sorted(candidates, key=lambda note: -note.score / math.sqrt(1 + note.age)),
            "dense": sorted(candidates, key=lambda note: -note.score / math.sqrt((1 + note.age) * note.tokens)),
        }
        sets = {"none": []} | {
            f"{name}{size}": notes[:size] for name, notes in orders.items() for size in (1, 2, 5, 10)
        }
        actions = []
        for name, notes in sets.items():
            described = [features_of(note) for note in notes]
            sums = {key: sum(one[key] for one in described) / 10 for key in ("rank", "score", "length", "age")}
            actions.append(f"|a {name} tokens:{sum(note.tokens for note in notes) / 1000:.3f} {listed(sums)}")
        self.examples = [self.draw(actions)]
        return list(sets.values())[self.examples[0][1]]

    def learn(self, record, outcome):
        for drawn in self.examples:
            self.teach(drawn, outcome.reward)


class EachNote(_Picking):
    """A choice for each note, which is paid the turn's reward less the price of its own tokens."""

    def pick(self, record, candidates, text):
        self.notes = candidates
        self.examples = [self.draw(["|a hide", f"|a show {listed(features_of(note))}"]) for note in candidates]
        return [note for note, drawn in zip(candidates, self.examples, strict=True) if drawn[1]]

    def learn(self, record, outcome):
        for rank, drawn in enumerate(self.examples):
            self.teach(drawn, outcome.gross - drawn[1] * self.token_cost * self.notes[rank].tokens / 1000)
