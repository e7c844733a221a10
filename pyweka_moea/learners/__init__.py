"""The learners, one folder each, and what they share."""
