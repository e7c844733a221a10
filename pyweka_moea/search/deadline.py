"""Moved to threads.py."""

from pyweka_moea.search.threads import TaskThreads as Crew  # noqa: F401
from pyweka_moea.search.threads import haltable, limited_to, seconds_left, time_is_up  # noqa: F401
