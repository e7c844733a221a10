"""Rule text: what a model prints is also its source. docs/how-to/edit-rules.md describes it."""
