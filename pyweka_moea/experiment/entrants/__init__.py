"""Learners of every kind behind one face: ours, Weka's and scikit-learn's."""
