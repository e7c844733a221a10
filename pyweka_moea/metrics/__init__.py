"""Figures of predictions, their intervals and directions, and folds: one source for fit, check and evaluate."""
