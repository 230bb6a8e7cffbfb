"""Every tuned number of the picker. They were chosen on the `tune` half of RealMem."""

from typing import Any

HYPERPARAMETERS: dict[str, Any] = {
    # The model of use (use_model.py)
    "use_prior_logit": -2.5,  # The prior mean of the bias.
    "use_variances": (4.0, 0.1, 0.03),  # The prior variances of the bias, a note's feature and a hashed one.
    "use_drift": 1e-6,  # The share of the posterior's contraction that each update undoes.
    "turn_effect": 1.0,  # The variance of what a turn's notes have in common, and its hashed features do not explain.
    "use_window": 1000,  # The turns over which the scores' scale and the threshold are taken.
    # The tests of the signal (signal.py)
    "least_contrast": 2.0,  # How many times as often the likelier notes must be used as the rest.
    "decoy_margin": 1.5,  # By how many standard errors the best matches must be used more than the decoys.
    "least_relevance": 0.3,  # By how much a good match must raise the logit of use.
    "relevance_margin": 2.0,  # The same, in posterior standard deviations.
    "signal_window": 700,  # The replies over which the first two tests are taken.
    "most_probes": 120,  # How many of those turns may get decoys just to settle the second test.
    "check_rates": (0.04, 0.01),  # The share of the other turns that are check turns, and the same where it nudges.
    # The prior for the best matches (signal.py, threshold.py)
    "rank_prior": 0.75,  # While the signal is weakest, a note's value falls with this power of its rank.
    "clear_contrast": 1.5,  # The contrast, in standard errors, at which the signal is no longer weak.
    "prior_replies": 200,  # However clear it seems, the power takes this many replies to fall by a factor of e.
    # The rest (steps.py, worth.py)
    "replies_to_batch": 30,  # After this many replies, a host that keeps every message is asked for no more writes.
    "nudge": 0.25,  # With prices and rewards, how far each turn's threshold is moved at random, as a logarithm.
    "worth_deviations": (
        0.5,
        0.1,
    ),  # The prior's is the larger of these shares of its mean and of the rewards' deviation.
    "worth_window": 5000,  # The rewards over which the worth of a use is taken.
}
