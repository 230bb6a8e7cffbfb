"""An audit's passes over a log: tune each policy on some users, and then measure it on the others."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from bearsword.bandits.saved import SavedLearner
from bearsword.experiments.audit.overlap import Strangers
from bearsword.experiments.audit.policies import FAMILIES, LEARNER, Policy
from bearsword.experiments.audit.replay import SIGNS, TOTALS, Example, Replay, scenario_for
from bearsword.experiments.audit.users import Census, History, Users
from bearsword.support.kernels import Array

GROUPS = 1000
"""More users than this are put into this many groups, over which the intervals are taken."""

_KEPT, _TOKENS = TOTALS.index("use_kept"), TOTALS.index("tokens")


@dataclass
class Measured:
    census: Census
    signs: Array = field(default_factory=lambda: np.zeros((GROUPS, len(SIGNS))))
    """For each group of users, whether they were tuned or reported on."""
    tried: list[tuple[Policy, Array]] = field(default_factory=list)
    """Every setting, with its `TOTALS` over the users that it was tuned on."""
    policies: list[Policy] = field(default_factory=list)
    totals: Array = field(default_factory=lambda: np.zeros((len(FAMILIES) + 1, GROUPS, len(TOTALS))))
    """For each of `policies`, and each group of the users that are reported on."""
    tuning_users: int = 0
    reported_users: int = 0
    learner: SavedLearner | None = None
    examples: list[Example] = field(default_factory=list)


def measure(users: Users, recall: float, context: int, examples: int) -> Measured:
    measured, scenario, strangers = Measured(users.census), scenario_for(context), Strangers(users.opening)

    def replay_of(numbers: list[int], batch: list[History]) -> Replay:
        replay = Replay(scenario, numbers, batch, strangers)
        np.add.at(measured.signs, np.array(numbers) % GROUPS, replay.signs)
        measured.examples = sorted(measured.examples + replay.examples(examples), reverse=True)[:examples]
        return replay

    # The runs release the GIL, so another thread plays each batch while this one prepares the next.
    with ThreadPoolExecutor(1) as player:
        playing = player.submit(_tune, measured, replay_of(users.tuning, users.for_tuning()), recall)
        for numbers, batch in users.for_reporting():
            replay = replay_of(numbers, batch)
            playing.result()
            playing = player.submit(_report, measured, replay, numbers)
        playing.result()
    return measured


def _tune(measured: Measured, replay: Replay, recall: float) -> None:
    for family in FAMILIES:
        tried = [(policy, replay.totals(policy.spec).sum(axis=0)) for policy in family]
        measured.tried += tried
        measured.policies.append(_cheapest(tried, recall * measured.tried[0][1][_KEPT]))
    measured.policies.append(learner := Policy(LEARNER, {"kind": LEARNER, "recall": recall}))
    totals, measured.learner = replay.learning(learner.spec)
    measured.tuning_users = len(totals)


def _report(measured: Measured, replay: Replay, numbers: list[int]) -> None:
    *rivals, learner = measured.policies
    totals = [replay.totals(policy.spec) for policy in rivals]
    learned, measured.learner = replay.learning(replace(learner.spec, saved=measured.learner))
    for by_group, own in zip(measured.totals, [*totals, learned], strict=True):
        np.add.at(by_group, np.array(numbers) % GROUPS, own)
    measured.reported_users += len(numbers)


def _cheapest(tried: list[tuple[Policy, Array]], wanted: float) -> Policy:
    """Of the settings that keep the use that is wanted, or else the one that keeps most."""
    if not wanted:
        return tried[0][0]
    enough = min(wanted, max(totals[_KEPT] for _, totals in tried)) * (1 - 1e-9)
    return min((pair for pair in tried if pair[1][_KEPT] >= enough), key=lambda pair: pair[1][_TOKENS])[0]
