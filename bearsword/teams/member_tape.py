"""A member's tape, which also records the point at which the member found that another had taken over its job."""

from collections.abc import Callable

from bearsword.agents.llm.tape_format import Event
from bearsword.agents.llm.tapes.tape import Tape

_LOST = "job_lost"


class JobLostError(Exception):
    """The member was killed, and another took its job. It must not pay for the rest, or repeat its effects."""


class MemberTape(Tape):
    has_lost_job: Callable[[], bool] | None = None

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool = True) -> Event:
        if kind in ("call", "tool") and self._job_is_lost():
            self.log(_LOST)
            raise JobLostError
        return super().once(kind, asked, answer, precious=precious)

    def _job_is_lost(self) -> bool:
        if self.upcoming:
            return bool(self.upcoming["type"] == _LOST)
        return self.has_lost_job is not None and self.has_lost_job()
