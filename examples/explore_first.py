"""A learner of your own. Name it in a config as `examples.explore_first:ExploreFirst`."""


class ExploreFirst:
    """Try the arms in turn, `rounds` times each, and then keep to the best."""

    def __init__(self, arm_count, seed, rounds=50):
        self.totals = [0.0] * arm_count
        self.turn, self.exploring_turns = 0, rounds * arm_count

    def select(self, context=None):
        if self.turn < self.exploring_turns:
            return self.turn % len(self.totals)
        return self.totals.index(max(self.totals))

    def update(self, arm, reward):
        if self.turn < self.exploring_turns:
            self.totals[arm] += reward
        self.turn += 1
