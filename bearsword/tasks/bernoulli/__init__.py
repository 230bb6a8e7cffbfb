"""Plain arms, to check a learner against the textbook."""
