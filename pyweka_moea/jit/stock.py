"""Numba's own `njit` and cache, for a release whose private classes we have not tested."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from pyweka_moea.jit import compiling


def as_part(function: Callable[..., Any], **options: Any) -> Any:
    return numba.njit(function, **compiling.OPTIONS, **options)


def as_kernel(function: Callable[..., Any]) -> Any:
    # Numba's cache looks only at the kernel's own file, and would miss an edit to a function that it calls.
    function.__qualname__ += f"_{_source_hash()}"
    dispatcher = as_part(function)
    with suppress(RuntimeError):  # no folder can be written, so every run compiles
        dispatcher.enable_caching()
    return dispatcher


@cache
def _source_hash() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


class _Announcer(event.Listener):
    """Tells the rest of the program while one of our kernels is being compiled."""

    def __init__(self) -> None:
        self._under_way: list[AbstractContextManager[None]] = []

    def on_start(self, news: Any) -> None:
        if news.data["dispatcher"] in compiling.kernels:
            self._under_way.append(compiling.under_way())
            self._under_way[-1].__enter__()

    def on_end(self, news: Any) -> None:
        if news.data["dispatcher"] in compiling.kernels:
            self._under_way.pop().__exit__(None, None, None)


event.register("numba:compile", _Announcer())
