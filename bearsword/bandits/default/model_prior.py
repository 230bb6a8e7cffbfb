"""Where a read lasts one turn, the plans' prior comes from the reward model.

That model sees only what a read gains on its own turn. A reward that lags its read is a *hidden gain*, which only a
scheduled read is sure to earn. The less of the rewards' variation the model explains, the larger that gain may be.
"""

import math

import numpy as np

from bearsword.bandits.arms import MAX_READS, Write
from bearsword.bandits.default import credit, gate
from bearsword.bandits.default.plan_ucb import ramp
from bearsword.bandits.default.plans import FREQUENT, PASSING_READS, PLANS, WriteMode
from bearsword.bandits.default.reward_model import shortfall_variance
from bearsword.bandits.default.scale import span, variation
from bearsword.support.kernels import Record, inline, kernel

_PLAN_COUNT = len(PASSING_READS)

FIELDS = {
    "exchange_share": np.float64,  # Of the context.
    "most_variation": np.float64,  # Rewards may stop varying just because memory was given up.
}


@inline
def note_context(learner: Record, unsaved: float) -> None:
    """The feature for the context's size has a cap. The smallest share of it that is ever unsaved has none."""
    if unsaved > 0.0:
        learner.exchange_share = min(learner.exchange_share, unsaved)


@inline
def _scheduled_share(plan: Record) -> float:
    """Of turns on which it is sure to read."""
    return 1.0 / plan.schedule.read_level if plan.schedule.read_level and not plan.gated else 0.0


@kernel
def set_prior(learner: Record) -> None:
    (picked, kept), gains, hyper = credit.picking(learner), learner.expected_gains, learner.hyper
    appends, summaries = learner.costs[Write.APPEND.value], learner.costs[Write.SUMMARY.value]
    writing = (0.0, appends, appends * picked, summaries * learner.exchange_share, summaries / FREQUENT)
    shown = max(gains[WriteMode.MESSAGES.value, gate.GAIN], gains[WriteMode.SUMMARIES.value, gate.GAIN])
    unit = learner.most_variation = max(learner.most_variation, variation(learner) if span(learner) else 0.0)
    # A gain that comes on some turns makes the reward rise and then fall, and so explains twice its size.
    hidden, deviations, picking_turns = max(unit - 2.0 * shown, 0.0), learner.scratch.per_plan, 0.0
    for row in range(_PLAN_COUNT):
        picking_turns += learner.plan_turns[row] * (PLANS[0, row].write_mode == WriteMode.PICKED)
    # With fewer notes in their way, reads may find more than they ever have. Only a trial can show that.
    bonus = hyper.picking_optimism[0] * max(kept - picked, 0.0) * unit * ramp(learner)
    bonus *= math.exp(-picking_turns / hyper.picking_optimism[1])
    for row in range(_PLAN_COUNT):
        plan = PLANS[0, row]
        means, reads, picks = gains[plan.write_mode], plan.schedule.reads, plan.write_mode == WriteMode.PICKED
        share = kept if picks else 1.0
        if plan.gated:
            reading = max(share * gate.optimism(learner) * means[gate.GAIN] - means[gate.SPENT], 0.0)
        else:
            share *= _scheduled_share(plan) * (1.0 - hyper.shortfall_means[reads - MAX_READS - 1])
            reading = share * means[gate.GAIN] - _scheduled_share(plan) * gate.price(learner, reads)
        learner.prior_mean[row] = reading - writing[plan.write_mode] + picks * bonus
        deviations[row] = share * shown * math.sqrt(shortfall_variance(learner, plan.write_mode))
    of_reads, of_both, of_mode = hyper.hidden_deviations
    for row in range(_PLAN_COUNT):
        for column in range(_PLAN_COUNT):
            one, other = PLANS[0, row], PLANS[0, column]
            scheduled, same_mode = _scheduled_share(one) * _scheduled_share(other), one.write_mode == other.write_mode
            shared = scheduled * of_reads**2 + same_mode * (scheduled * of_both**2 + of_mode**2)
            learner.prior_covariance[row, column] = (
                hidden**2 * shared + same_mode * deviations[row] * deviations[column]
            )
