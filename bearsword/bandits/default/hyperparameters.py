"""Every tuned number of `default`. A learner copies them into its state and its file, so an edit changes only new ones.

The symbols are those of docs/default.md. `python -m benchmarks.ablations` measures what each part earns.
"""

from typing import Any

HYPERPARAMETERS: dict[str, Any] = {
    # The safe start and the trials (planner.py)
    "safe_rewards": 500,  # A conversation that begins before this many rewards have come appends every message.
    "safe_successes": 20,  # It also reads on every turn, until this many turns have gone well.
    "longest_trials": (1000, 400),  # The most turns under one plan: where a read lasts a turn, and where it stays.
    # The correlated UCB (plan_ucb.py)
    "ucb_width": 1.0,  # β: the bonus of a plan, in standard deviations.
    "ucb_ramp": 30,  # k₀: the number of trials after which the bonus has half that width.
    "horizon": 50_000,  # The time constant, in turns, with which a plan's rewards are forgotten.
    "prior_inflation": 2.0,  # The prior mean of κ, the variance inflation factor of a mean over correlated turns.
    "prior_blocks": 3,  # The weight of that prior, in blocks.
    # The change detector (cusum.py)
    "block_turns": 100,  # The turns of one plan that make one observation.
    "cusum_slack": 0.75,  # δ: the drift that is allowed in each block, in standard deviations.
    "cusum_threshold": 7.0,  # h: the sum at which a change is declared.
    "inflation_clip": 9.0,  # The most that one block can count towards κ, as a multiple of κ.
    "contraction_kept": 0.5,  # The share of the reward model's posterior contraction that outlives a change.
    # The prior from generated tasks (experience.py)
    "bandwidth": 0.4,  # The width of the kernel that weighs tasks, in doublings of the context's size.
    "least_task_weight": 0.002,  # The weight that every task has, however unlike it is.
    # The reward model (hashing.py, reward_model.py)
    "short_text": 8,  # In a text of more words than this, the words' values are scaled down.
    "prior_gap": 2.5,  # g₀: the prior mean of the logit gap, by which memory matters at first.
    "logit_variances": (2.0, 1.0, 0.4),  # The prior variances of the weights u: for the bias, a feature and a word.
    "gap_variances": (3.0, 0.5, 0.1),  # The same for the weights v.
    "heavy_tail": 3.0,  # τ: how fast a word's variance grows with its squared weight, since few words matter.
    "heavy_tail_cap": 3.0,  # The weight beyond which it grows no further.
    "scale_variance": 0.05,  # The prior variance of the scale of all logits, whose prior mean is 1.
    "scale_range": (0.5, 4.0),  # The bounds of that scale.
    "shortfall_means": (0.8, 0, 0, 0.05, 0.05, 0.3, 0.12, 0),  # For each write mode, and then for 1 to 3 reads.
    "shortfall_deviations": (0.4, 0.03, 0.2, 0.2, 0.2, 0.25, 0.15, 0.03),  # Their prior standard deviations.
    "shortfall_noise": 0.25,  # The least innovation variance when a shortfall is updated, as a multiple of φ.
    "dispersion_decay": 0.999,  # The discount, for each turn, in the estimate of the dispersion φ.
    "least_dispersion": 1e-3,  # The lower bound of φ.
    "most_contraction": 0.98,  # The largest share of a prior variance that data can remove, so that it follows drift.
    "longest_step": 3.0,  # The most that one reward can move the logits.
    # The read gate (gate.py)
    "igw_rate": 60.0,  # γ₀: how fast inverse-gap weighting stops exploring.
    "igw_floor": 8.0,  # μ: a depth with no gap is drawn with probability 1/μ. It must be at least 3.
    "gain_optimism": 3.0,  # ω₀: how much more a read's gain counts before any turn has gone well.
    "depth_optimism": 1.25,  # How far a depth's gap is narrowed, in standard deviations of its shortfall.
    "window": 1000,  # The turns over which running means are taken.
    "early_fade": 3.0,  # How many times as fast as in a plain mean the first expected gains fade.
    "clear_gain": 2.0,  # To keep recall: the least mean gain, in prices of a read, at which any read is skipped.
    "skipped_gain": 0.25,  # To keep recall: the most that a skipped read could gain, as a share of that mean.
    "recall_exploration": 0.03,  # To keep recall: the highest probability of each shallower depth on other turns.
    # The prior from the reward model (gate.py)
    "shallow_share": 0.7,  # The share of a deep read's gain that a single read is expected to bring.
    "unexplained": (0.6, 2.0, 0.05),  # The deviation of a plan is max(a × the mean reward − b × gain, c × gain).
    # Credit for writes (credit.py, gate.py)
    "prior_appends": 4.0,  # The weight, in appends, of the prior on the credit of a feature or a grade.
    "overlap": 0.2,  # Features overlap, so the sum of their log ratios is divided by their count to this power.
    "grade_width": 0.5,  # The width of a grade, in the logarithm of a message's credit against the mean.
    "largest_claim": 3.0,  # The cap on that logarithm when notes share a gain.
    "least_append": 0.03,  # The lowest probability of an append.
    "frozen_append": 0.7,  # The ratio of value to price from which a frozen learner appends.
}
