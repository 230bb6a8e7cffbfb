"""A fit in plain words."""

from bearsword.experiments.fitting.traits import Fit, Trait
from bearsword.support.phrases import counted


def in_words(fitted: Fit) -> list[str]:
    lines = [f"{fitted.agent} in {fitted.scenario}: {fitted.basis}, from {counted(fitted.runs, 'run')}."]
    for name, trait in fitted.traits.items():
        lines += [f"  {name}: {_finding(trait)}", f"    {trait.meaning}"]
    return [*lines, *(f"  {remark}" for remark in fitted.remarks)]


def _finding(trait: Trait) -> str:
    if trait.unidentified:
        return f"cannot be estimated, since {trait.unidentified}. It is left at its default, {trait.value:g}."
    return f"{trait.value:.3f} (95% interval {trait.low:.3f} to {trait.high:.3f})"
