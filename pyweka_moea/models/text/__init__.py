"""Rule text: what a model prints is also its source. docs/rules.md describes it."""
