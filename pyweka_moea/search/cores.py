"""Moved to threads.py."""

from pyweka_moea.search.threads import thread_count  # noqa: F401
