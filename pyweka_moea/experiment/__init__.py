"""Experimenter-style comparisons: plan, run, store, statistics and report."""
