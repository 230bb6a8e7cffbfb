"""Prints SMPyBandits' KL-UCB decisions a second. It runs in an environment of its own."""

import time

import numpy as np
from SMPyBandits.Policies import klUCB

for turns in (100, 2000):  # The first pass lets it compile.
    payouts = (np.random.default_rng(0).random((turns, 12)) < np.linspace(0.1, 0.9, 12)).astype(float).tolist()
    learner = klUCB(12)
    learner.startGame()
    start = time.perf_counter()
    for paid in payouts:
        arm = learner.choice()
        learner.getReward(arm, paid[arm])
    print(turns / (time.perf_counter() - start))
