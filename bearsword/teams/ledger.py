"""A member's way into the team's one budget, which lies in the team's state so that every process keeps to it."""

from bearsword.agents.llm.budget import Budget, LimitError, Limits, amounts
from bearsword.agents.llm.messages import Reply
from bearsword.teams.state import State

_SPEND = "UPDATE spent SET calls = calls + ?, tokens = tokens + ?, cost = cost + ?, unsettled = unsettled + ?"


class Ledger(Budget):
    def __init__(self, limits: Limits, state: State, member: str) -> None:
        """Whatever the member had in flight when it was killed counts in full."""
        super().__init__(limits)
        self._state = state
        self._member = member
        with state.transaction():
            for held in state.rows("SELECT calls, tokens, cost FROM held WHERE member = ?", member):
                state.rows(_SPEND, *held, 1)
            state.rows("DELETE FROM held WHERE member = ?", member)

    def _hold(self, most: Reply) -> None:
        state, wanted = self._state, amounts(most)
        for _ in state.polls():
            with state.transaction(sync=False):
                *spent, self._unsettled = state.rows("SELECT * FROM spent")[0]
                self.spent = dict(zip(wanted, spent, strict=True))
                held = state.rows("SELECT * FROM held")
                self._in_flight = [dict(zip(wanted, row[1:], strict=True)) for row in held]
                if not (passed := self._passed(wanted)):
                    state.rows("INSERT INTO held VALUES (?, ?, ?, ?)", self._member, *wanted.values())
                    return
                if not any(state.is_at_work(member) for member, *_ in held):
                    raise LimitError(passed)

    def _release(self, most: Reply, used: Reply | None) -> None:
        held = "SELECT min(rowid) FROM held WHERE (member, calls, tokens, cost) = (?, ?, ?, ?)"
        with self._state.transaction():
            self._state.rows(f"DELETE FROM held WHERE rowid = ({held})", self._member, *amounts(most).values())
            self._state.rows(_SPEND, *amounts(used or most).values(), used is None)
