"""Learnt models as plain data. Nothing here needs Numba or a JVM."""
