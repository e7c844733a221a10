"""Weka's ARFF."""
