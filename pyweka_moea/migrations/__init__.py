"""All that opens what earlier releases stored: model files of version 1, pickles and printed rule text.

Version 2 needs no step, as its keys are a part of version 3's. Nothing here imports a model's class at load time.
"""
