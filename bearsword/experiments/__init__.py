"""Configs, sweeps, CSV files, statistics and reports."""
