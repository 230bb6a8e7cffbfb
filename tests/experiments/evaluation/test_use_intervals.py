"""The interval of the use that was kept, on made-up logs whose truth is known."""

import numpy as np
import pytest

from bearsword.experiments.evaluation.history import CONVERSATION, TURN, History
from bearsword.experiments.evaluation.use import checked_savings


def log(generator, turns, kept):
    """Uses come in bursts, and the first 200 turns are each-turn's. With the true share kept up to each turn."""
    need, is_early = generator.gamma(0.4, 2.5, turns), np.arange(turns) < 200
    top = generator.poisson(need)
    picked = np.where(is_early, top, generator.binomial(top, 0.7 * kept) + generator.poisson(0.3 * kept * need))
    shown, is_check = np.maximum(top, picked), is_early | (generator.random(turns) < 0.04)
    rows = np.zeros(turns, TURN)
    tally, rows["replied"] = rows["tally"], True
    tally["check"] = np.where(is_early, 1, np.where(is_check, 0.04, -0.04))
    tally["top_used"], tally["picked_used"], tally["shown_used"] = (
        top * is_check,
        picked,
        np.where(is_check, shown, picked),
    )
    return rows, tally["shown_used"].cumsum() / np.maximum(top.cumsum(), 1)


def savings(rows):
    talk = np.ones(1, CONVERSATION)
    return checked_savings(History(talk, rows, {}, np.zeros(12), 1.0, 1.0, 0.0, 0.0))


@pytest.mark.parametrize("kept", [1.0, 0.5])
def test_it_holds_the_truth_at_every_look_and_notices_a_halving(kept):
    generator, held, fallen = np.random.default_rng(0), 0, 0
    for _ in range(60):
        rows, truth = log(generator, 6000, kept)
        looks = {turns: savings(rows[:turns]) for turns in (500, 1000, 1500, 2500, 4000, 6000)}
        held += all(one.use_kept.low <= truth[turns - 1] <= one.use_kept.high for turns, one in looks.items())
        fallen += looks[6000].verdict == "fallen"
    assert held >= 57 and fallen == (60 if kept < 1 else 0)


def test_there_is_no_estimate_where_some_turns_could_not_have_been_checked():
    rows, _ = log(np.random.default_rng(0), 1000, 1.0)
    rows["tally"]["check"][-50:] = 0
    assert savings(rows) is None
