"""Stop paying for a model that completes no steps."""

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.settings import ModelSettings
from bearsword.support.errors import SetupError

CUT_OFF_STEPS = 2
FIRST_STEPS = 5
STEPS_IN_A_ROW = 20

_MISTAKES = ("cut_off_replies", "empty_replies", "prose_replies", "bad_arguments", "unknown_tools", "tool_errors")


class CircuitBreaker:
    def __init__(self, settings: ModelSettings, counts: Counts) -> None:
        self._settings = settings
        self._counts = counts
        self._has_completed = False
        self._failures = 0

    def note(self, *, completed: bool, live: bool) -> None:
        """A model that has worked before gets a fresh chance on a rerun: its server may have been repaired."""
        self._has_completed |= completed
        self._failures = 0 if completed else self._failures + (live or not self._has_completed)

    def check(self) -> None:
        counts, model, failures = self._counts, self._settings.model, self._failures
        if not self._has_completed and failures >= CUT_OFF_STEPS and 2 * counts.cut_off_replies > counts.calls:
            raise SetupError(
                f"{model} has completed no step: {counts.cut_off_replies} of its replies were cut off at `max_tokens` "
                f"({self._settings.max_tokens:,}). Raise `max_tokens`, or have the model think less, as with "
                "`options: {reasoning_effort: low}`."
            )
        if failures >= (STEPS_IN_A_ROW if self._has_completed else FIRST_STEPS):
            seen = ", ".join(f"{name} {count:,}" for name in _MISTAKES if (count := getattr(counts, name)))
            advice = "Raise `max_tokens`" if counts.cut_off_replies else "Read its replies with `bearsword tape show`"
            raise ModelError(
                f"{model} has completed no step in its last {failures} tries ({seen or 'no usable JSON'}). "
                f"{advice}, or try another model."
            )
