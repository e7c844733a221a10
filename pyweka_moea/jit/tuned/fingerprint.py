"""A hash of a function's instructions and of every value that they name, however indirectly.

It follows objects, not import statements. So no way of importing can hide a constant or a callee from it, and comments,
annotations and the other contents of a file do not count.
"""

import dis
import hashlib
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_VERSIONED = sys.stdlib_module_names | {"numpy", "numba", "llvmlite"}  # the cache's key holds their versions


def fingerprint(function: Callable[..., Any]) -> str:
    return hashlib.sha256(repr(_described(function, (), {})).encode()).hexdigest()


def _described(value: Any, attributes: tuple[str, ...], seen: dict[Any, int]) -> Any:
    """Plain data that differs if the value does. Of a module, only the given attributes count."""

    def each(values: Any) -> list[Any]:
        return [_described(member, attributes, seen) for member in values]

    if isinstance(value, ModuleType):
        if (value, attributes) in seen:
            return value.__name__
        seen[value, attributes] = len(seen)
        members = vars(value)
        return value.__name__, [(name, *each([members[name]])) for name in attributes if name in members]
    if hasattr(value, "py_func"):  # compiled
        return sorted(value.targetoptions.items()), each([value.py_func])
    if hasattr(value, "_defn"):  # an intrinsic
        return each([value._defn])
    if isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in _VERSIONED:
        return _described_function(value, seen)
    if isinstance(value, type) and issubclass(value, Enum):
        return _name(value), [(name, repr(member.value)) for name, member in value.__members__.items()]
    if isinstance(value, type) and hasattr(value, "_fields"):
        return _name(value), value._fields, each(value._field_defaults.items())  # type: ignore[attr-defined]
    if isinstance(value, tuple):
        return each([type(value), *value])
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.strides, value.tobytes()
    if isinstance(value, np.generic):  # its repr would follow the user's print options
        return str(value.dtype), value.tobytes()
    return _name(value) if hasattr(value, "__qualname__") else repr(value)


def _name(value: Any) -> str:
    return f"{getattr(value, '__module__', '')}.{value.__qualname__}"


def _described_function(function: FunctionType, seen: dict[Any, int]) -> Any:
    if function in seen:
        return seen[function]
    seen[function] = len(seen)
    instructions, names, attributes = _read(function.__code__)
    values = [function.__globals__.get(name) for name in names]  # None for a builtin
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__defaults__, tuple((function.__kwdefaults__ or {}).items())]
    return _name(function), instructions, [_described(value, attributes, seen) for value in values]


@cache
def _read(code: CodeType) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The instructions as text, and the globals and the attributes that they name."""
    steps = list(_steps(code))
    names = {argument for operation, argument in steps if operation == "LOAD_GLOBAL"}
    attributes = {argument for operation, argument in steps if operation in ("LOAD_ATTR", "LOAD_METHOD")}
    return repr(steps), tuple(sorted(names)), tuple(sorted(attributes))


def _steps(code: CodeType) -> Iterator[tuple[str, Any]]:
    yield "arguments", code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval)
        elif step.opname == "KW_NAMES":  # Python 3.11 does not look this one up
            yield step.opname, code.co_consts[step.arg or 0]
        else:
            yield step.opname, step.argval
