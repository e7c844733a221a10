"""How kernels are compiled, and what the rest of the program hears of it. Importing this does not import Numba."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# Kernels never allocate, so they can do without reference counts, which would cost more than many of them do.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

kernels: set[Any] = set()  # Numba's dispatchers for those that have been imported
_permits: dict[str, Callable[[], bool]] = {}  # for the notices that are wanted and not yet given
_pause: tuple[float, float | None] = (0.0, None)  # the seconds spent compiling so far, and `clock` if it is stopped


def announce(is_first: Callable[[], bool] = lambda: True) -> None:
    """Ask for a line on standard error if there is compiling to do. Of several workers, only the first speaks."""
    _permits.update({"compiling": is_first, "not cached": lambda: True})


def kernels_loaded() -> int:
    """How many kernels this process has compiled or read from the cache."""
    return sum(len(kernel.signatures) for kernel in list(kernels))


def is_announced() -> bool:
    return "compiling" in _permits


def _say_once(kind: str, message: str) -> None:
    if (permit := _permits.pop(kind, None)) and permit():
        print(f"pyweka-moea: {message}", file=sys.stderr, flush=True)


def not_cached(folder: object, error: OSError) -> None:
    cause = f"{folder}: cannot write: {error.strerror or error}"
    _say_once("not cached", f"note: {cause}; every run will be compiling until NUMBA_CACHE_DIR names a usable folder")


def clock() -> float:
    """Seconds that stand still during compiling, so that it cannot use up a first fit's time limit."""
    spent, stopped_at = _pause
    return time.monotonic() - spent if stopped_at is None else stopped_at


@contextmanager
def under_way() -> Iterator[None]:
    """Entered under Numba's lock, so by one thread at a time, and again if that kernel calls another."""
    global _pause
    _say_once("compiling", "compiling the search for this machine; later runs will skip this")
    spent, outer = _pause
    now = clock()
    _pause = spent, now
    try:
        yield
    finally:
        _pause = time.monotonic() - now, outer
