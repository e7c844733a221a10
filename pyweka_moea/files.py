"""Outputs are written whole or not at all."""

import errno
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyweka_moea.errors import InputError

PathLike = str | os.PathLike[str]


def is_standard_stream(path: PathLike) -> bool:
    """Whether a name is `-`. A file of that name can be given as `./-`."""
    return isinstance(path, str) and path == "-"


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output before the work that would fill it is done."""
    if is_standard_stream(path):
        return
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
def temporary_space() -> Iterator[None]:
    """For a block that writes temporary files, so that a full disk is not blamed on what it reads."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(f"{tempfile.gettempdir()}: cannot write: {error.strerror}; TMPDIR names another") from None


@contextmanager
def _to_standard_output() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "output")
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            with open(Path(folder, "output"), "rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
        else:  # a notebook's takes only text
            sys.stdout.write(Path(folder, "output").read_text(encoding="utf-8"))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    if is_standard_stream(path):
        with _to_standard_output() as scratch:
            yield scratch
        return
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
