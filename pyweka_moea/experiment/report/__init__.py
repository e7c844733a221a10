"""Tables, tests and figures from results."""
