"""Sizes past which we refuse at once instead of running out of memory. docs/how-to/read-your-table.md lists them."""

from contextlib import suppress
from pathlib import Path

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
HARMLESS_BYTES = 2**26  # less than Python and Numba already take
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_table(source: str, rows: int, attributes: int) -> None:
    for count, limit, what in (
        (attributes, MAX_ATTRIBUTES, "attributes"),
        (rows, MAX_ROWS, "rows"),
        (rows * attributes, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{source}: the table has more than the limit of {limit:,} {what}; take a part of it")


def _memory_quotas() -> list[int]:
    """The limits of this process's Linux control group and of those above it, which psutil does not read."""
    quotas = []
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # versions 1 and 2
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such controller, or "max"
                quotas.append(int((_GROUPS / controllers / level / name).read_text()))
    return quotas


def check_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse working arrays that would take more than half the memory of the machine, container or batch job."""
    if needed < HARMLESS_BYTES:
        return
    import psutil

    caps = [psutil.Process().rlimit(psutil.RLIMIT_AS)[0]] if hasattr(psutil, "RLIMIT_AS") else []  # as ulimit -v sets
    memory = min(size for size in (psutil.virtual_memory().total, *_memory_quotas(), *caps) if size > 0)
    if needed > memory / 2:
        limit = f"the limit of half this machine's memory ({memory / 2**30:,.1f} GB for this process)"
        raise InputError(f"{what} would take {needed / 2**30:,.1f} GB, past {limit}; {remedy}")
