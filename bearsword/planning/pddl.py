"""Read PDDL and validate a plan, with unified-planning. It shares no code with the solver."""

import re
from collections.abc import Sequence
from typing import Any

from pyparsing import ParseBaseException
from unified_planning.engines.plan_validator import SequentialPlanValidator
from unified_planning.environment import get_environment
from unified_planning.io import PDDLReader

from bearsword.tools import ToolError

MAX_CAUSE = 400

_FENCE = re.compile(r"^\s*```\w*|```\s*$", re.MULTILINE)
_UNSEEN = str.maketrans({"\ufeff": "", "\u00a0": " ", "\u3000": " "})
_PLAINER = {
    "^Not able to handle:": "no declared predicate fits",
    "^Found invalid expression:": "there is no object",
    r"^UP\w+\('(?:In FluentExp, fluent: )?(.*)'\)": r"\1",
    " Different elements .*": "",
    "^maximum recursion depth.*": "it nests too deeply.",
}


def prepare() -> None:
    # PDDL lets an action, a type and an object share a name.
    get_environment().error_used_name = False


def unwrapped(text: str) -> str:
    """Without comments, and without the code fence that models put around it. Lines keep their numbers."""
    return "\n".join(_FENCE.sub("", line).partition(";")[0] for line in text.translate(_UNSEEN).splitlines())


def read(domain: str, problem: str) -> Any:
    """The domain is read alone first, so that an error says which of the two to repair."""
    prepare()
    _read("domain", domain)
    task = _read("problem", domain, problem)
    kind = task.kind
    if kind.has_continuous_time() or kind.has_int_fluents() or kind.has_real_fluents():
        raise ToolError("The solver takes no durations, and no numbers but action costs. Use predicates instead.")
    return task


def validate(task: Any, actions: Sequence[str]) -> None:
    """Apply each action to the problem's state, and check the goal."""
    plan = PDDLReader().parse_plan_string(task, "\n".join(actions))
    task.clear_quality_metrics()
    validator = SequentialPlanValidator()
    validator.skip_checks = True  # They refuse a table of costs that has gaps, though no step reads it.
    verdict = validator.validate(task, plan)
    if not verdict:
        causes = " ".join(line.message for line in verdict.log_messages)
        raise ToolError(f"The plan failed validation. {causes[:MAX_CAUSE]}")


def _read(part: str, *texts: str) -> Any:
    text = texts[-1]
    if not re.match(rf"\s*\(\s*define\s*\(\s*{part}\b", text, re.IGNORECASE):
        raise ToolError(f"The {part} must be PDDL alone, and begin with (define ({part} NAME).")
    if (opened := text.count("(")) != (closed := text.count(")")):
        raise ToolError(f"The {part} opens {opened} parentheses and closes {closed}.")
    try:
        return PDDLReader().parse_problem_string(*texts)
    except ParseBaseException as error:
        cause = f"line {error.lineno}, at {error.line[error.col - 1 :][:60]!r}: {error.msg}"
    except KeyError as error:
        cause = f"{error} is not declared."
    except Exception as error:  # The reader has no error class of its own.
        cause = " ".join(str(error).split()) or type(error).__name__
        for wording, plainer in _PLAINER.items():
            cause = re.sub(wording, plainer, cause)
    raise ToolError(f"The {part} has a mistake: {cause[:MAX_CAUSE]}")
