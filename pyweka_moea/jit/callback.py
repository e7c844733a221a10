"""Lets a kernel call a Python function. It gets the function's address, so one compiled kernel serves them all."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double)


@contextmanager
def address_of(function: Callable[[], float]) -> Iterator[int]:
    """For `call_back`. An exception cannot cross a kernel, so the first one is raised when this block ends.

    Run the kernel off the main thread, where Ctrl-C could be raised before the `try` below and be lost.
    """
    failures: list[BaseException] = []

    def guarded() -> float:
        try:
            return 0.0 if failures else function()
        except BaseException as failure:
            failures.append(failure)
            return 0.0

    pointer = _PROTOTYPE(guarded)
    yield ctypes.cast(pointer, ctypes.c_void_p).value or 0
    if failures:
        raise failures[0]


def _call_back(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.call(builder.inttoptr(arguments[0], ir.FunctionType(ir.DoubleType(), []).as_pointer()), [])

    return types.float64(types.int64), generate


call_back: Any = (lambda address: _PROTOTYPE(int(address))()) if config.DISABLE_JIT else intrinsic(_call_back)
