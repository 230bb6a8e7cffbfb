"""Making a process's copies of the learner and the baseline: new, or from their snapshots."""

import gc
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bearsword.bandits.saved import SavedLearner
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.records import SIDES
from bearsword.scheduling.live.settings import SchedulerSetup, spec_of, stored
from bearsword.support.errors import UserError

_logger = logging.getLogger(__name__)

Specs = Sequence[LearnerSpec | None]
"""The learner and the baseline, where they are given."""


@contextmanager
def _without_collection() -> Iterator[None]:
    """Loading kernels or making a snapshot makes so many objects that collections would take much of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def new(given: dict[str, Any], specs: Specs) -> tuple[SchedulerSetup, list[LivePolicy]]:
    named = [specs[0] or spec_of("default", "learner"), *filter(None, specs[1:])]
    setup = SchedulerSetup.new(given, named)
    return setup, [LivePolicy.new(spec, setup, side) for side, spec in enumerate(named)]


@_without_collection()
def built(setup: SchedulerSetup, specs: Specs, seed_offset: int = 0) -> list[LivePolicy]:
    """As they were before any call."""
    setup.reopened({}, specs)
    known = zip(SIDES, specs, setup.learners, strict=False)
    named = [spec or identity.spec(side) for side, spec, identity in known]
    return [LivePolicy.new(spec, setup, seed_offset + side) for side, spec in enumerate(named)]


@_without_collection()
def resumed(snapshots: Sequence[str], setup: SchedulerSetup) -> list[LivePolicy]:
    return [LivePolicy.resumed(stored(SavedLearner, one), setup) for one in snapshots]


@_without_collection()
def snapshots_of(policies: Sequence[LivePolicy]) -> list[str]:
    return [policy.saved().model_dump_json() for policy in policies]


def tried(snapshots: Sequence[str], setup: SchedulerSetup) -> list[LivePolicy] | None:
    """None for snapshots that would never open again, and so must not replace the last."""
    try:
        return resumed(snapshots, setup)
    except UserError as error:
        _logger.warning("The learner has overflowed. Keep features near the range 0 to 1. %s", error)
        return None
