"""A learner that shows only the candidates whose meaning is near the turn's. It learns nothing."""

from bearsword.memory import embedders
from bearsword.memory.vectors import unit


class EmbeddingGate:
    def __init__(self, arms, seed, cosine=0.3, embedder="local"):
        self.cosine, self.embed = cosine, embedders.BUILT_IN[embedder]

    def decide(self, turn):
        return 10, []  # Search, and append the message.

    def pick(self, record, candidates, text):
        query, *notes = unit(self.embed([text, *(one.text for one in candidates)]))
        return [one for one, note in zip(candidates, notes, strict=True) if note @ query >= self.cosine]

    def learn(self, record, outcome):
        pass
