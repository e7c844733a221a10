"""A model against rows: counting written rules, checking a saved model, and its model card."""
