"""Compiling a sweep's kernels before its runs need them, on two cores where there is much to compile."""

import json
import sys
from contextlib import ExitStack
from subprocess import DEVNULL, Popen

from bearsword.bandits.registry import kind_named
from bearsword.experiments.config.plan import Group
from bearsword.experiments.scoring.references import compile_search
from bearsword.scheduling.compiled_loop import loop_for
from bearsword.scheduling.play import CompiledPlay
from bearsword.support.kernels import on_first_compile
from bearsword.tasks.protocol import Scenario

_FEW_LOOPS = 3  # They are compiled sooner than a process starts.
_HELPER = f"""
import json, sys
from {loop_for.__module__} import loop_for
for kind, has_replies in json.loads(sys.argv[1]):
    loop_for(kind, has_replies=has_replies)
"""


def compile_ahead(groups: list[Group], searched: list[Scenario], turns: int, workers: int) -> None:
    """While this process compiles the tasks, another puts the learners' loops into the cache."""
    loops = _loops(groups)
    with ExitStack() as stack:

        def start_helper() -> None:
            # Whatever it fails to compile is compiled here, so its errors do not matter.
            command = [sys.executable, "-P", "-c", _HELPER, json.dumps(loops)]
            stack.callback(stack.enter_context(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)).kill)

        if workers > 1 and len(loops) > _FEW_LOOPS:
            stack.enter_context(on_first_compile(start_helper))
        for scenario in searched[:1]:  # First, or the other cores would have nothing to do meanwhile.
            compile_search(scenario, scenario.run_length(turns))
        _compile_tasks(groups)
        for kind, has_replies in reversed(loops):
            loop_for(kind, has_replies=has_replies)


def _loops(groups: list[Group]) -> list[tuple[str, bool]]:
    """Each kind, and whether it learns from replies. A kind's two loops are adjacent, as they share most kernels."""
    variants: dict[str, set[bool]] = {}
    for group in groups:
        if group.compiled:
            kind = group.learner.kind
            observes = kind_named(kind).observe is not None and group.scenario.scenario.host.replies
            variants.setdefault(kind, set()).add(observes)
    return [(kind, observes) for kind, found in variants.items() for observes in sorted(found)]


def _compile_tasks(groups: list[Group]) -> None:
    """Also where a learner in Python plays one, or each worker would compile it again."""
    for group in {(group.compiled, type(group.scenario.scenario)): group for group in groups}.values():
        scenario = group.scenario.scenario
        if scenario.compiled and isinstance(play := scenario.play(turns=group.turns), CompiledPlay):
            _ = play.function if group.compiled else play.stepper()
