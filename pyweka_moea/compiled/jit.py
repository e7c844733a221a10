"""Numba decorators whose cache can never be stale.

Numba notices edits to a kernel's own file only. We give each module a cache folder named after a hash of its source
and of every source of ours that it imports, however indirectly.
"""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from pyweka_moea import progress

F = TypeVar("F", bound=Callable[..., Any])
_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from pyweka_moea\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
# Kernels never allocate, so they can do without reference counts, which would cost more than many of them do.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_cache_setting = threading.Lock()


def source_hash(path: Path) -> str:
    sources, pending = {}, [path]
    while pending:
        file = pending.pop()
        if file not in sources and file.is_file():
            sources[file] = file.read_text(encoding="utf-8")
            for module, names in _IMPORT.findall(sources[file]):
                base = _ROOT.joinpath(*module.split("."))
                pending += [base.with_suffix(".py"), *(base / f"{name}.py" for name in re.findall(r"\w+", names))]
    return hashlib.sha256("".join([numba.__version__, *sorted(sources.values())]).encode()).hexdigest()[:16]


@cache
def _cache_folder(path: str) -> str:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("pyweka-moea")
    folder = Path(root, source_hash(Path(path)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""  # Numba would fall back on a folder that it cannot keep fresh, so we do not cache
    return str(folder)


def kernel(function: F) -> F:
    """A compiled function that Python may call. It is cached on disk and releases the GIL."""
    folder = _cache_folder(function.__code__.co_filename)
    with _cache_setting:
        users, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            return cast(F, numba.njit(cache=bool(folder), **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = users


def inner(function: F) -> F:
    """A compiled function for kernels alone. Leaving out the Python wrapper halves the time to compile it."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """An `inner` function that is always inlined: by LLVM if it is shared, and before compiling if it is private.

    Numba generates code for a function again in every function above it, so fewer levels compile sooner.
    """
    early = "always" if function.__name__.startswith("_") else "never"
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, inline=early, **_OPTIONS)(function))


class _CompileNotice(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("pyweka_moea."):
            progress.compiling()

    def on_end(self, compilation: Any) -> None:
        """Only the start is news."""


event.register("numba:compile", _CompileNotice())
