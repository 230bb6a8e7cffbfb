"""Asking a learner, and crediting each reward to the decision that earned it."""

from typing import Any

from bearsword.bandits import Bandit


class Decisions:
    """A decision stands until its reward comes, however often it is asked for. With none standing, none is credited."""

    def __init__(self, learner: Bandit) -> None:
        self._learner = learner
        self._standing: int | None = None

    def arm(self, observation: Any = None) -> int:
        if self._standing is None:
            self._standing = self._learner.select(observation)
        return self._standing

    def credit(self, reward: float, *, ends_episode: bool = False) -> int | None:
        """Return the arm that was credited."""
        arm, self._standing = self._standing, None
        if arm is not None:
            self._learner.update(arm, reward)
        if ends_episode:
            self._learner.end_episode()
        return arm
