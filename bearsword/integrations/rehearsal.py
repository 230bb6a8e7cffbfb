"""A short conversation in memory, which has every kernel that a worker uses compiled."""

from bearsword.integrations.memory import ScheduledMemory
from bearsword.scheduling.live.scheduler import Scheduler

_NOTE = "Ingrid keeps bees."


class _OneNote:
    def search(self, user: str, query: str, count: int) -> list[tuple[int, str]]:
        return self.notes(user)

    def notes(self, user: str) -> list[tuple[int, str]]:
        return [(0, _NOTE)]

    def add(self, user: str, text: str) -> int:
        return 1


def rehearse(learner: str) -> None:
    with ScheduledMemory(_OneNote(), Scheduler(None, learner, one_search=True), timeout=3600) as memory:
        for conversation in range(2):
            turn = memory.turn([{"role": "user", "content": "Who keeps bees?"}], user="ann", conversation=conversation)
            memory.replied(turn.id, _NOTE)
            memory.reward(turn.id, 1.0)
        memory.end(user="ann", conversation=1, reward=1.0)
