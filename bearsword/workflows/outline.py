"""Steps as a model reads them: one line each, indented by nesting."""

import json
from collections.abc import Callable, Iterator, Sequence

from bearsword.workflows.language import LEARN, Step

HERE = "  <-- you are here"


def outline(steps: list[Step], describe: Callable[[Step], str], trail: Sequence[Step] = ()) -> str:
    """The last step of `trail` is marked as the current one."""

    def lines(block: list[Step], indent: str) -> Iterator[str]:
        for step in block:
            current = bool(trail) and step is trail[-1]
            if (current or not step.state.spent) and describe(step):
                yield f"{indent}- {describe(step)}{HERE if current else ''}"
            for keys, inner in step.blocks():
                if inner and keys[-1] == "else_steps":
                    yield f"{indent}  else:"
                yield from lines(inner, indent + "  ")

    return "\n".join(lines(steps, "")) or "(no entries)"


def entry_line(step: Step, probability: float) -> str:
    """Everything that a model needs in order to change the entry."""
    parts = [step.tool or step.label, f"times={step.times}", f"prob={probability:g}"]
    if step.prob == LEARN:
        parts.append("(being learned)")
    if step.exec_mode == "once":
        parts.append("exec_mode=once")
    if step.pin != "none":
        parts.append(f"pin={step.pin}")
    quoted = {**step.conditions(), "with": step.arguments, "aux_prompt": step.aux_prompt}
    parts += [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in quoted.items() if value]
    return " ".join(parts)
