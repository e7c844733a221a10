"""Multi-objective search machinery. It knows objective vectors, not rules."""
