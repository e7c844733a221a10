"""Losses, and the picks that follow from them. Plain NumPy."""
