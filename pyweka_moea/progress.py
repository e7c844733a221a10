"""Progress bars on standard error. They are silent unless a caller asks for them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shown = ContextVar("progress_shown", default=False)
_unsaid: set[str] = set()


@contextmanager
def shown(show: bool = True) -> Iterator[None]:
    token = _shown.set(show)
    try:
        yield
    finally:
        _shown.reset(token)


def is_shown() -> bool:
    return _shown.get()


@contextmanager
def bar(label: str, total: float = 1.0) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes how much of `total` is done."""
    if not _shown.get():
        yield lambda done: None
        return
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=total, delay=0.5, leave=False, smoothing=0, bar_format=layout) as meter:
        yield lambda done: meter.update(min(done, total) - meter.n)


def announce_compiling() -> None:
    """Ask for one line on standard error if a kernel turns out to need compiling."""
    _unsaid.update(("compiling", "not cached"))


def compiling() -> None:
    _say_once("compiling", "compiling the search for this machine; later runs will skip this")


def not_cached(folder: object, error: OSError) -> None:
    cause = f"{folder}: cannot write: {error.strerror or error}"
    _say_once("not cached", f"note: {cause}; every run will be compiling until NUMBA_CACHE_DIR names a usable folder")


def _say_once(topic: str, message: str) -> None:
    if topic in _unsaid:
        _unsaid.discard(topic)
        print(f"pyweka-moea: {message}", file=sys.stderr, flush=True)
