"""Core, plan and scratchpad: short texts that every prompt repeats, so that they outlive the context."""

from collections.abc import MutableMapping

from bearsword.tools import Charge, Tool, ToolError

MAX_BOARD = 2000


class BoardTools:
    def __init__(self, boards: MutableMapping[str, str]) -> None:
        self._boards = boards

    def tools(self) -> list[Tool]:
        verbs = {"show": Charge.READ, "update": Charge.WRITE}
        return [Tool.of(getattr(self, f"{verb}_{name}"), charge=verbs[verb]) for name in self._boards for verb in verbs]

    def show_core(self) -> str:
        """Show your core."""
        return self._show("core")

    def update_core(self, new_core: str) -> str:
        """Replace your core: what you must never forget. Every prompt shows it."""
        return self._update("core", new_core)

    def show_plan(self) -> str:
        """Show your plan."""
        return self._show("plan")

    def update_plan(self, new_plan: str) -> str:
        """Replace your plan. Every prompt shows it."""
        return self._update("plan", new_plan)

    def show_scratchpad(self) -> str:
        """Show your scratchpad."""
        return self._show("scratchpad")

    def update_scratchpad(self, new_scratchpad: str) -> str:
        """Replace your scratchpad. Every prompt shows it."""
        return self._update("scratchpad", new_scratchpad)

    def _show(self, name: str) -> str:
        return self._boards[name] or f"Your {name} is empty."

    def _update(self, name: str, text: str) -> str:
        if len(text) > MAX_BOARD:
            raise ToolError(f"The {name} holds {MAX_BOARD:,} characters at most, but got {len(text):,}. Use a note.")
        self._boards[name] = text
        return f"Updated your {name}."
