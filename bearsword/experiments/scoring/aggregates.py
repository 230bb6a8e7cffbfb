"""One figure for several scenarios: the interquartile mean, and the weights that count each source of episodes once."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from bearsword.experiments.scoring.verdicts import Sample, across_scenarios
from bearsword.support.kernels import Array


def source_weights(sources: Sequence[Hashable]) -> list[float]:
    """Each source has an equal weight, which its scenarios share.

    >>> source_weights(["generated", "generated", "locomo"])
    [0.25, 0.25, 0.5]
    """
    counts = Counter(sources)
    return [1 / (len(counts) * counts[source]) for source in sources]


def interquartile_mean(samples: Sequence[Sample], weights: Sequence[float]) -> Sample:
    """The mean of the middle half of all runs, by weight (Agarwal et al., 2021). The weights add up to 1.

    A seed's value is its jackknife pseudo-value, centred on the estimate, so it is tested as a mean would be.

    >>> round(float(interquartile_mean([Sample({0: 0.0, 1: 1.0, 2: 2.0, 3: 90.0}, 0)], [1]).interval().mean), 9)
    1.5
    """
    mean = across_scenarios(samples, weights)
    if not mean.by_seed:
        return mean
    scores = np.array([[sample.by_seed[seed] for sample in samples] for seed in mean.by_seed])
    upper, lower = (_quantile_integral(scores, np.array(weights), share) for share in (0.75, 0.25))
    estimates = 2 * (upper - lower)
    values = pseudo_values(estimates[0], estimates[1:])
    return Sample(dict(zip(mean.by_seed, values.tolist(), strict=True)), 2 * mean.resolution)


def pseudo_values(estimate: float, without_each: Array) -> Array:
    """Values whose mean is the estimate, and whose standard error is the jackknife's."""
    values: Array = estimate + (len(without_each) - 1) * (without_each.mean() - without_each)
    return values


def _quantile_integral(scores: Array, weights: Array, share: float) -> Array:
    """The quantile function's integral from 0 to `share`: for all seeds, and then without each.

    It is the highest value of share × t − E[max(t − score, 0)], which t takes at that quantile (Rockafellar and
    Uryasev, 2000). Leaving out one seed moves the quantile by at most one seed's weight, so few t need trying.
    """
    seeds, order = len(scores), scores.argsort(axis=None)
    below = np.tile(weights / seeds, seeds)[order].cumsum()
    first, last = below.searchsorted([share - 1 / seeds, share + 1 / seeds])
    best = np.full(seeds + 1, -np.inf)
    for quantile in np.unique(scores.ravel()[order[first : last + 1]]):
        shortfalls = np.maximum(quantile - scores, 0) @ weights
        expected = np.append(shortfalls.mean(), (shortfalls.sum() - shortfalls) / max(seeds - 1, 1))
        best = np.maximum(best, share * quantile - expected)
    return best
