"""The three decorators of compiled code. With NUMBA_DISABLE_JIT=1 they leave it to Python, and to a debugger."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from pyweka_moea.jit.dispatchers import Inner, Kernel
from pyweka_moea.jit.interpreted import interpreted

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """A compiled function that Python may call. It is cached on disk and releases the GIL."""
    return _decorated(function, Kernel)


def inner(function: F) -> F:
    """A function for kernels, compiled as a part of each one that calls it. A test may call it like a kernel."""
    return _decorated(function, Inner)


def inlined(function: F) -> F:
    """An `inner` function that is always inlined: by LLVM if it is shared, and before compiling if it is private."""
    return _decorated(function, Inner, forceinline=True, inline="always" if function.__name__[0] == "_" else "never")


def _decorated(function: F, dispatcher: type, **options: Any) -> F:
    return cast(F, interpreted(function) if numba.config.DISABLE_JIT else dispatcher(function, **options))
