"""Measure which bandit best learns when to make an agent read and write its memory."""
