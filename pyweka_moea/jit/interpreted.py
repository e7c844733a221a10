"""Runs a kernel as plain Python, with the integers that it would have if compiled.

Compiled code widens every integer to 64 bits before arithmetic, and wraps round in silence. NumPy would keep a byte a
byte, and warn or refuse when it overflows.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from types import FunctionType
from typing import Any

import numpy as np

_inside = ContextVar("inside_kernel", default=False)


class _MachineArray(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, np.asarray(value).astype(self.dtype))


def _widened(value: Any) -> Any:
    return np.int64(value) if isinstance(value, np.integer) and value.itemsize < 8 else value


def _passed_in(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_MachineArray)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_passed_in, value))
    if isinstance(value, float):
        return np.float64(value)  # so that dividing by zero raises nothing
    return np.int64(value) if type(value) is int else _widened(value)


def _passed_out(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_passed_out, value))
    return value.item() if isinstance(value, np.generic) else value


def as_part(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    return as_kernel(function)


def as_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    @cache  # at the first call, since a function may name what is defined below it
    def counting_in_words() -> Callable[..., Any]:
        names = function.__globals__ | {"range": lambda *bounds: map(np.int64, range(*bounds))}
        return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)

    @wraps(function)
    def run(*arguments: Any, **named: Any) -> Any:
        if _inside.get():
            return counting_in_words()(*arguments, **named)
        token = _inside.set(True)
        try:
            with np.errstate(all="ignore"):
                return _passed_out(run(*_passed_in(arguments), **dict(_passed_in(tuple(named.items())))))
        finally:
            _inside.reset(token)

    return run
