"""A model against rows: refitting, the report, stability and the page."""
