"""Every tuned number of `default`'s planner. A learner copies them into its state and its file, so an edit changes only
new ones. The symbols are those of docs/default.md. `python -m benchmarks.ablations` measures what each part earns.
"""

from typing import Any

HYPERPARAMETERS: dict[str, Any] = {
    # The safe start and the trials (planner.py)
    "safe_rewards": 500,  # A conversation that begins before this many rewards have come appends every message.
    "safe_successes": 20,  # It also reads on every turn, until this many turns have gone well.
    "longest_trial": 1000,  # The most turns under one plan.
    # The scale of rewards (scale.py)
    "assumed_variation": 5.0,  # The variation before rewards have varied, in prices of a read.
    # The correlated UCB (plan_ucb.py)
    "ucb_width": 0.6,  # β: the bonus of a plan, in standard deviations.
    "ucb_ramp": 20,  # k₀: the number of episodes after which the bonus has half that width.
    "own_deviation": 0.04,  # Of the part of a plan's reward that it shares with no other, as a share of the variation.
    # The prior from generated tasks (experience.py)
    "bandwidths": (0.7, 0.08),  # Of the kernel that weighs tasks: in doublings of the context, and in notes an append.
    "least_task_weight": 0.0002,  # The weight that every task has, however unlike it is.
    # The reward model (hashing.py, reward_model.py)
    "short_text": 8,  # In a text of more words than this, the words' values are scaled down.
    "prior_gap": 2.5,  # g₀: the prior mean of the logit gap, by which memory matters at first.
    "logit_variances": (2.0, 1.0, 0.4),  # The prior variances of the weights u: for the bias, a feature and a word.
    "gap_variances": (3.0, 0.5, 0.1),  # The same for the weights v.
    "heavy_tail": 3.0,  # τ: how fast a word's variance grows with its squared weight, since few words matter.
    "shortfall_means": (0.8, 0, 0, 0.05, 0.05, 0.3, 0.12, 0),  # For each write mode, and then for 1 to 3 reads.
    "shortfall_deviations": (0.4, 0.03, 0.2, 0.2, 0.2, 0.25, 0.15, 0.03),  # Their prior standard deviations.
    # The read gate (gate.py)
    "igw_rate": 150.0,  # γ₀: how fast inverse-gap weighting stops exploring.
    "gain_optimism": 3.0,  # ω₀: how much more a read's gain counts before any turn has gone well.
    "depth_optimism": 1.25,  # How far a depth's gap is narrowed, in standard deviations of its shortfall.
    "clear_gain": 2.0,  # To keep recall: the least mean gain, in prices of a read, at which any read is skipped.
    "skipped_gain": 0.25,  # To keep recall: the most that a skipped read could gain, as a share of that mean.
    "recall_exploration": 0.03,  # To keep recall: the highest probability of each shallower depth on other turns.
    # The prior from the reward model (model_prior.py)
    "hidden_deviations": (1.0, 0.2, 0.1),  # Of scheduled reads, of those under one write mode, and of a write mode.
    "picking_optimism": (4.0, 300),  # The bonus of an untried plan that picks, and the turns over which it fades.
    # Credit for writes (credit.py)
    "prior_appends": 8.0,  # The weight, in appends, of the prior on a feature's credit.
    "pick_margin": 1.5,  # A message is picked if its score is this many standard deviations above the mean.
    "picked_claim": 4.0,  # How many times as much of a gain goes to a note that was picked.
}
