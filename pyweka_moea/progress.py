"""Progress bars on standard error. They are silent unless a caller asks for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shown = ContextVar("progress_shown", default=False)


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
