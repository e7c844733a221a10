"""The solvers of a card: real coefficients, whole points, and the scale of a point."""
