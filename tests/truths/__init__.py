"""Tables whose truth is known, and the questions that every default fit of them must answer.

A scenario is a function in any file of `scenarios`, which changes the usual `Table`. It is crossed with every
registered family, or with those that it names, as a card and as a list. `tests/test_truths.py` runs a seeded
slice, and `benchmarks/known_truths.py` runs the whole.
"""
