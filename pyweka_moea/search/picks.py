"""Moved to archive.py."""

from pyweka_moea.search.archive import knee, penalised  # noqa: F401
