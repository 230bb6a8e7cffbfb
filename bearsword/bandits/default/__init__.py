"""Our own learner. `learner.py` says how it works."""
