"""The Pareto front of IF-THEN rule lists."""
