"""The two papers' learners, and the ranking and selection that only they use."""
