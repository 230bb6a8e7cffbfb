"""The tools through which a model gets a plan and goes through it."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import Field

from bearsword.planning.solver import DEFAULT_SECONDS, MAX_PDDL, MAX_SECONDS, PddlPlan, solve
from bearsword.support.phrases import counted
from bearsword.tools import ToolError

Once = Callable[[str, Mapping[str, Any], Callable[[], Any]], Any]


class PddlTools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, once: Once) -> None:
        """`once` is an agent's. It tapes the solver's answers, which depend on the time that it had."""
        self._once = once
        self._actions: deque[str] = deque()

    def pddl_solve(
        self,
        problem: Annotated[str, Field(max_length=MAX_PDDL), "(define (problem ...) ...)"],
        domain: Annotated[str, Field(max_length=MAX_PDDL), "(define (domain ...) ...), unless it is already set"] = "",
        seconds: Annotated[float, Field(ge=1, le=MAX_SECONDS), "The time limit"] = DEFAULT_SECONDS,
    ) -> str:
        """Have a solver plan a problem in PDDL. It takes types, ADL and action costs, but no other numbers."""
        self._actions.clear()
        if not domain.strip():
            raise ToolError("No domain is set. Write one too, and give it as `domain`.")
        asked = {"domain": domain, "problem": problem, "seconds": seconds}
        plan = PddlPlan(*self._once("pddl_solve", asked, lambda: list(solve(domain, problem, seconds))))
        self._actions.extend(plan.actions)
        if not plan.actions:
            return "The goal already holds, so the plan is empty."
        quality = "No plan is better" if plan.optimal else "There was no time to look for a better one"
        lines = (f"{number}. {action}" for number, action in enumerate(plan.actions, 1))
        return "\n".join([f"A validated plan of {counted(len(plan.actions), 'action')}. {quality}.", *lines])

    def pddl_next_action(self) -> str:
        """Take the next action from the latest plan. The result is empty when none is left."""
        return self._actions.popleft() if self._actions else ""
