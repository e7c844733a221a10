"""The three decorators of compiled code, and the choice of who compiles it.

A compiler is a module with two functions, `as_kernel(function)` and `as_part(function, **options)`:

- `tuned.dispatchers` overrides Numba's private classes, so it serves only the releases that it was tested with;
- `stock` is Numba's own `njit`, which takes longer to compile, and serves every other release;
- `interpreted` leaves the code to Python, and to a debugger, if NUMBA_DISABLE_JIT=1.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

import numba

from pyweka_moea.jit import compiling

F = TypeVar("F", bound=Callable[..., Any])

TUNED_RELEASES = {f"0.{minor}" for minor in range(61, 69)}  # add a release once the tests pass with it


def _compiler_name() -> str:
    if numba.config.DISABLE_JIT:
        return "interpreted"
    release = ".".join(numba.__version__.split(".")[:2])
    return "tuned.dispatchers" if release in TUNED_RELEASES else "stock"


_compiler = import_module(f"pyweka_moea.jit.{_compiler_name()}")


def kernel(function: F) -> F:
    """A compiled function that Python may call. It is cached on disk and releases the GIL."""
    compiled = _compiler.as_kernel(function)
    if not numba.config.DISABLE_JIT:
        compiling.kernels.add(compiled)
    return cast(F, compiled)


def inner(function: F) -> F:
    """A function for kernels, compiled as a part of each one that calls it. A test may call it like a kernel."""
    return cast(F, _compiler.as_part(function))


def inlined(function: F) -> F:
    """An `inner` function that is always inlined: by LLVM if it is shared, and before compiling if it is private."""
    inline = "always" if function.__name__.startswith("_") else "never"
    return cast(F, _compiler.as_part(function, forceinline=True, inline=inline))
