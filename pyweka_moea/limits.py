"""Sizes past which we refuse at once instead of running out of memory. docs/data.md lists them."""

import os

from pyweka_moea.errors import InputError

MAX_ROWS = 50_000_000
MAX_ATTRIBUTES = 100_000
MAX_CELLS = 1_000_000_000
MAX_LINE_CHARACTERS = 50_000_000
MAX_VALUES = 60_000  # codes are 16-bit
MAX_CLASSES = 1_000
MAX_POPULATION = 10_000
MAX_GENERATIONS = 10_000_000
MAX_RULES = 10_000
FALLBACK_MEMORY = 16 * 2**30


def check_table(source: str, rows: int, attributes: int) -> None:
    for count, limit, what in (
        (attributes, MAX_ATTRIBUTES, "attributes"),
        (rows, MAX_ROWS, "rows"),
        (rows * attributes, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{source}: the table has more than the limit of {limit:,} {what}")


def check_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse working arrays that would take more than half of the machine's memory."""
    try:
        limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2
    except (AttributeError, ValueError):
        limit = FALLBACK_MEMORY / 2
    if needed > limit:
        raise InputError(
            f"{what} would take {needed / 2**30:,.1f} GB, past the limit of half this machine's memory; {remedy}"
        )
