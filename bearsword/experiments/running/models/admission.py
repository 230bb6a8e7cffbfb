"""What is settled before a model sweep starts: that its limits can buy a result, and which runs replay for nothing."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

from bearsword.agents.llm.providers.prices import require_prices
from bearsword.agents.llm.tape_format import TAPE
from bearsword.experiments.config.plan import SweepPlan
from bearsword.experiments.results.files import require_results_folder
from bearsword.experiments.results.store import Outdated
from bearsword.experiments.running.models.estimate import Usage, UsageEstimator, total, usage_of
from bearsword.experiments.running.models.partial import PARTIAL
from bearsword.experiments.running.models.run import WORKFLOW, follows, workflow_path
from bearsword.experiments.running.models.tape_index import TapeIndex
from bearsword.support.errors import UserError
from bearsword.support.files import require_ours

FIRST_TURNS = 10
ENOUGH_SEEDS = 3
"""Advice gives up turns before it goes below this many seeds."""
MARGIN = 1.5
"""Advice leaves room for a model that uses this much more than the estimate."""

_SHOWN = {"calls": "{:,.0f} calls", "tokens": "{:,.0f} tokens", "cost": "${:,.2f}"}


def admit(plan: SweepPlan, folder: Path) -> str:
    """Refuse a sweep that would spend and yield nothing. The answer is a warning, if a limit will stop it early."""
    require_own_files(plan, folder)
    return Purse(plan, UsageEstimator(folder)).check() if any(map(plan.is_limited, plan.groups)) else ""


def require_own_files(plan: SweepPlan, folder: Path) -> None:
    """A user's file in the way must not come to light after the money is spent."""
    tapes = TapeIndex(folder)
    for group, seed in product((group for group in plan.groups if group.agent.model), plan.seeds):
        if plan.is_taped(group):
            require_ours(tapes.path(group, seed), TAPE)
        if group.bandit.is_workflow:
            require_ours(workflow_path(folder, group, seed), WORKFLOW)
    if any(map(plan.is_limited, plan.groups)):
        if (folder / PARTIAL).is_symlink():
            raise UserError(f"Will not write {folder / PARTIAL}: it is a link. Move it away, or give another --out.")
        require_results_folder(folder / PARTIAL)


def require_replayable(plan: SweepPlan, folder: Path, outdated: list[Outdated]) -> None:
    """Finished runs whose identity has changed are played again only with no loss, and no call paid for twice."""
    tapes = TapeIndex(folder)
    pays = any(not agent.model.is_free for agent in plan.agents if agent.model)
    for group, seeds, before, refusal in outdated:
        model = group.agent.model
        if model is None or model.is_free:
            # An upgrade must not lock paid runs in, so the free ones beside them are played again by the new code.
            unchanged = set(group.changes_from(before, upgrade=not pays)) <= {"turns"}
            is_replayable = unchanged and (
                group.agent.policy or plan.is_taped(group) if model else group.agent.scripted
            )
        else:
            is_replayable = all(follows(tapes.path(group, seed), group, seed) for seed in seeds)
        if not is_replayable:
            raise refusal


class Purse:
    """What is left of a sweep's limits, against what its runs still need."""

    def __init__(self, plan: SweepPlan, estimator: UsageEstimator) -> None:
        self._plan, self._estimator = plan, estimator
        self._groups = list(filter(plan.is_limited, plan.groups))
        self._played = {group.names: [estimator.played(group, seed) for seed in plan.seeds] for group in self._groups}
        budget = estimator.tapes.budget(plan)
        self._limits = budget.limits
        limits = {key: getattr(budget.limits, key) for key in Usage._fields}
        self._left = {key: max(limit - budget.spent[key], 0) for key, limit in limits.items() if limit is not None}

    def check(self) -> str:
        seeds, turns = len(self._plan.seeds), self._plan.turns
        for group in self._groups:
            if (model := group.agent.model) and min(self._played[group.names]) < turns:  # A replay needs no price.
                model.refuse_uncounted_requests()
                require_prices(model, self._limits)
        first = min(turns, FIRST_TURNS)
        if lack := self._lack(seeds, first, rehearsed=first):
            runs = f"the first {first} turns of each of its {seeds * len(self._groups):,} runs"
            raise UserError(f"This sweep's limits cannot pay for {runs}: {lack}. No call was made.\n{self._advice()}")
        if lack := self._lack(seeds, turns):
            return f"A limit is likely to stop this sweep early: {lack}.\n{self._advice()}"
        return ""

    def _need(self, seeds: int, turns: int, rehearsed: int | None = None) -> Usage:
        """For the sweep's first seeds. A call is made only with room for its longest reply, so one is added."""
        needs, replies = [], [Usage(0, 0, 0.0)]
        for group in self._groups:
            if unpaid := sum(max(turns - played, 0) for played in self._played[group.names][:seeds]):
                per_turn, _ = self._estimator.per_turn(replace(group, turns=rehearsed or group.turns))
                needs.append(per_turn.times(unpaid))
                if (model := group.agent.model) and not model.is_scripted:
                    reply = usage_of(model, 1, 0, model.max_tokens)
                    replies.append(Usage(0, reply.tokens, reply.cost or 0.0))
        # A model on this machine has no price, which must not hide the cost of the others.
        priced = [need._replace(cost=need.cost or 0.0) for need in needs]
        return total([*priced, Usage(*map(max, zip(*replies, strict=True)))])

    def _lack(self, seeds: int, turns: int, margin: float = 1, rehearsed: int | None = None) -> str:
        """The first limit that is too low, in words."""
        need = self._need(seeds, turns, rehearsed).times(margin)._asdict()
        for key, left in self._left.items():
            if round(need[key], 9) > left:
                show = "${:,.4f}".format if key == "cost" and left < 0.1 else _SHOWN[key].format
                return f"that takes about {show(need[key])}, and the limit on {key} leaves {show(left)}"
        return ""

    def _advice(self) -> str:
        plan = self._plan
        need = self._need(len(plan.seeds), plan.turns)._asdict()
        whole = ", ".join(_SHOWN[key].format(amount) for key, amount in need.items() if amount)
        otherwise = f"list fewer scenarios, agents or bandits, or raise `limits`: the whole sweep takes about {whole}."
        seeds, turns = self._fitting()
        if not turns:
            return f"Even one seed and one turn would be tight. You can {otherwise}"
        listed = seeds if plan.seeds[:seeds] == list(range(seeds)) else plan.seeds[:seeds]
        return f"These would fit:\n  seeds: {listed}\n  turns: {turns}\nOr {otherwise}"

    def _fitting(self) -> tuple[int, int]:
        """Whole runs if enough of them fit, and otherwise the longest runs that a few seeds can have."""
        all_seeds, all_turns = len(self._plan.seeds), self._plan.turns
        few = min(all_seeds, ENOUGH_SEEDS)
        if (whole := _most(all_seeds, lambda seeds: not self._lack(seeds, all_turns, MARGIN))) >= few:
            return whole, all_turns
        choices = [(seeds, self._longest(seeds)) for seeds in range(few, 0, -1)]
        return next((choice for choice in choices if choice[1] >= min(all_turns, FIRST_TURNS)), choices[-1])

    def _longest(self, seeds: int) -> int:
        return _most(self._plan.turns, lambda turns: not self._lack(seeds, turns, MARGIN))


def _most(highest: int, fits: Callable[[int], bool]) -> int:
    """The largest number up to `highest` that fits, or 0."""
    return bisect_left(range(1, highest + 1), True, key=lambda number: not fits(number))
