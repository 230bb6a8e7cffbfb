"""The intervals of fitted chances hold the truth as often as they say."""

import numpy as np
import pytest
from scipy.stats import chi2

from bearsword.experiments.scoring.likelihood import fit_chances

EVIDENCE, EXTRA_NOTES = np.array([0, 0.5, 1, 1, 1]), np.array([0, 2, 0, 2, 8])


def itself(chances):
    return chances


def answering(traits):
    without, given, harm = traits
    return without + (given - without) * EVIDENCE * (1 - harm) ** EXTRA_NOTES


def coverage(means, truth, units, repeats, pilots, *, told_units=True):
    """Each unit has one difficulty, so that under one condition it always goes the same way."""
    rng, chances, held = np.random.default_rng(0), means(np.array(truth)), []
    unit = np.repeat(np.arange(units), repeats)
    for _ in range(pilots):
        conditions = rng.integers(len(chances), size=len(unit))
        successes = rng.random(units)[unit] < chances[conditions]
        told = unit if told_units else np.arange(len(unit))
        found = fit_chances(means, len(truth), conditions, told, successes)
        held.append([one.low <= value <= one.high for one, value in zip(found, truth, strict=True)])
    return np.mean(held, axis=0)


def test_independent_trials_get_the_textbook_interval():
    trials = np.arange(2000)
    ((mean, *limits),) = fit_chances(itself, 1, trials * 0, trials, trials < 600)
    assert mean == pytest.approx(0.3, abs=1e-4)
    for limit in limits:
        ratio = 2 * (600 * np.log(0.3 / limit) + 1400 * np.log(0.7 / (1 - limit)))
        assert ratio == pytest.approx(chi2.ppf(0.95, 1), rel=0.02)


@pytest.mark.parametrize("wins", [0, 20, 50])
def test_asking_the_same_questions_again_adds_no_certainty(wins):
    once, often = np.arange(50), np.repeat(np.arange(50), 6)
    found = [fit_chances(itself, 1, units * 0, units, units < wins)[0] for units in (once, often)]
    assert found[1] == pytest.approx(found[0], abs=0.003)
    assert found[0].high - found[0].low > 0.035


def test_one_unit_tells_nothing():
    assert fit_chances(itself, 1, np.zeros(9, int), np.zeros(9, int), np.arange(9) < 3)[0][1:] == (0, 1)


def test_intervals_cover_only_because_they_allow_for_units():
    assert 0.92 <= coverage(itself, [0.3], 40, 6, 200)[0] <= 0.99
    assert coverage(itself, [0.3], 40, 6, 50, told_units=False)[0] < 0.75


@pytest.mark.slow
@pytest.mark.parametrize(
    ("truth", "units"), [([0.15, 0.7, 0.1], 100), ([0.15, 0.7, 0.1], 25), ([0.02, 0.98, 0.0], 60)], ids=str
)
def test_intervals_cover_three_traits_at_once(truth, units):
    covered = coverage(answering, truth, units, 6, 200)
    print(covered)
    assert covered.min() >= 0.92
