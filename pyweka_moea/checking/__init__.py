"""A model against rows: the report, stability and the page."""
