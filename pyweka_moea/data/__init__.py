"""Tables in memory: the Dataset, matching by name, and discretizers."""
