"""Machine code on disk: a file for each kernel and signature, named after a hash of all that went into it.

No path or time of a source file counts, so copies of the package share one cache. Any file may be deleted.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from pyweka_moea.jit import compiling
from pyweka_moea.jit.tuned.fingerprint import fingerprint

CHECKSUM_BYTES = hashlib.sha256().digest_size
PATIENCE_SECONDS = 120  # with another process that compiles the same kernel, and may have been suspended
_NUMBA_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT", "USING_SVML")


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("pyweka-moea"), "kernels")


@cache
def _toolchain() -> str:
    """What shapes every kernel without being named by it. This folder's code and `reference` are part of that."""
    versions = sys.implementation.cache_tag, sys.hexversion, numba.__version__, llvmlite.__version__, np.__version__
    settings = [getattr(numba.config, name, None) for name in _NUMBA_SETTINGS]
    folder = Path(__file__).parent
    sources = [path.read_bytes() for path in [*sorted(folder.glob("*.py")), folder.with_name("reference.py")]]
    return repr((versions, settings, compiling.OPTIONS, sources))


def _spelt_out(kind: Any) -> Any:
    """Numba's own name for a named tuple leaves out its module and the names of its fields."""
    kind = getattr(kind, "target", kind)  # of a reference
    if not isinstance(kind, tuple | numba.types.BaseTuple):
        return str(kind)
    owner = getattr(kind, "instance_class", tuple)
    return owner.__module__, owner.__qualname__, getattr(kind, "fields", ()), [_spelt_out(member) for member in kind]


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _fingerprint(self) -> str:
        """Taken at the first call, since a kernel may name what is defined below it."""
        return fingerprint(self._function)

    def _file(self, signature: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        key = repr((self._fingerprint, str(signature), _spelt_out(signature), processor)) + _toolchain()
        return cache_folder() / f"{self._function.__name__.strip('<>')}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"

    def _read(self, signature: Any, context: Any) -> bytes | None:
        """None for a file that is absent or damaged. One wrong bit of machine code could crash the process."""
        try:
            stored = self._file(signature, context).read_bytes()
        except OSError:
            return None
        payload = stored[CHECKSUM_BYTES:]
        return payload if hashlib.sha256(payload).digest() == stored[:CHECKSUM_BYTES] else None

    def holds(self, signature: Any, context: Any) -> bool:
        return self._read(signature, context) is not None

    @contextmanager
    def reserved(self, signature: Any, context: Any) -> Iterator[None]:
        """Other processes that need this kernel wait here, and then find it in the cache."""
        from filelock import FileLock

        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # without the lock, work may be done twice, but no harm
                held.enter_context(FileLock(self._file(signature, context).with_suffix(".lock"), PATIENCE_SECONDS))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own cache first imports all that it needs to compile, SciPy too, which outlasts most searches."""
        payload = self._read(signature, context)
        if payload is None:
            return None
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        payload = serialize.dumps(result._reduce())
        file = self._file(signature, result.target_context)
        scratch = file.with_suffix(f".{uuid.uuid4().hex}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(hashlib.sha256(payload).digest() + payload)
            scratch.replace(file)
        except OSError as error:
            compiling.not_cached(file.parent, error)
            with suppress(OSError):
                scratch.unlink()
