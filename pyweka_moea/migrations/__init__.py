"""All that opens what earlier releases stored: model files of version 1, pickles and printed rule text.

Versions 2 and 3 need no step, as their keys are a part of version 4's.
"""
