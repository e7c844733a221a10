"""Figures: what they all share, and the picture of a model with its front."""
