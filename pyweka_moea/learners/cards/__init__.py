"""Scorecards: the front of log-loss against conditions, in whole points."""
