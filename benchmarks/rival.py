"""Vowpal Wabbit as a learner for sweeps: the outside rival of `default`.

    bearsword run benchmarks/rivals/maze-tuning.yaml      # and the other configs there

It sees every feature and, where it chooses each turn, the same codes of words.
`arm_set` and `hold` put it over our rules.
"""

from random import Random

import numpy as np
from vowpalwabbit import Workspace

EXPLORATIONS = {
    "epsilon 0.01": "--epsilon 0.01",
    "epsilon 0.1": "--epsilon 0.1",
    "squarecb 10": "--squarecb --gamma_scale 10",
    "squarecb 100": "--squarecb --gamma_scale 100",
    "squarecb 1000": "--squarecb --gamma_scale 1000",
    "bag": "--bag 5",
}


class Wabbit:
    """With `write`, it chooses only the reads, and is given that way to write: `append` or `flush`."""

    def __init__(self, arms, seed, feature_names, explore="epsilon 0.1", rate=0.5, write=None):
        self.choices, self.write, self.random, self.words = 4 if write else arms, write, Random(seed), ""
        self.unsaved = feature_names.index("unsaved")
        options = f"--cb_explore_adf -q sa {EXPLORATIONS[explore]} -l {rate} --random_seed {seed % 2**31} --quiet"
        self.workspace = Workspace(options)
        self.actions = [f"|a {choice}" for choice in range(self.choices)]

    def hear(self, clues):
        words = clues["words"][: clues["word_count"]].tolist()
        self.words = " ".join([*(f"o{code}" for code in words[:1]), *(f"w{code}" for code in words)])

    def select(self, context):
        # Its words are finer than the buckets, which follow the first nine features.
        shown = np.flatnonzero(context[:9] if self.words else context).tolist()
        self.shared = f"shared |s one {' '.join(f'f{place}:{context[place]:.3f}' for place in shown)} {self.words}"
        chances = self.workspace.predict([self.shared, *self.actions])
        (self.choice,) = self.random.choices(range(self.choices), chances)
        self.chance = chances[self.choice]
        if self.write:
            return 3 * self.choice + (1 if self.write == "append" else 2 * int(context[self.unsaved] >= 1))
        return self.choice

    def update(self, arm, reward):
        actions = list(self.actions)
        actions[self.choice] = f"0:{-reward}:{self.chance} {actions[self.choice]}"
        self.workspace.learn([self.shared, *actions])
