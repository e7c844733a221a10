"""Counts rules that a person wrote or edited, and makes a model of them."""
