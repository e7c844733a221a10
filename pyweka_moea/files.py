"""Outputs are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyweka_moea.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output before the work that would fill it is done."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path}: cannot write: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"{path}: cannot write: there is no folder {str(target.parent)!r}")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"{path}: cannot write: permission denied")
    if target.is_file() and any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise InputError(f"{path}: cannot write: it is also an input; name another file")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # a device or a pipe must not be renamed over
            return
        yield scratch
        with open(scratch, "rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
