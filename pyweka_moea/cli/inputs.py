"""The models that a command's flags name."""

import gzip
import sys
import zlib
from argparse import Namespace
from pathlib import Path

from pyweka_moea.errors import InputError
from pyweka_moea.files import is_standard_stream
from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import load_model, loads

JAVA_STREAM = b"\xac\xed"  # how every serialized Java object starts


def _is_wekas(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return path.name.endswith(".model.gz") or file.read(len(JAVA_STREAM)) == JAVA_STREAM


def open_front(name: str) -> Front:
    """A JSON model or a Weka one, from a file or from standard input."""
    source = "standard input" if is_standard_stream(name) else name
    try:
        if not is_standard_stream(name) and not _is_wekas(Path(name)):
            return load_model(name)
        content = sys.stdin.buffer.read() if is_standard_stream(name) else Path(name).read_bytes()
        content = gzip.decompress(content) if name.endswith(".model.gz") else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source}: cannot read: {getattr(error, 'strerror', None) or error}") from None
    if is_standard_stream(name) and not content.startswith(JAVA_STREAM):
        return loads(content.decode("utf-8-sig", "replace"), source)
    from pyweka_moea.weka.model_file import read_weka_model

    return read_weka_model(content, source)


def read_front(arguments: Namespace) -> Front:
    return choose_as_asked(open_front(arguments.model), arguments)


def choose_as_asked(front: Front, arguments: Namespace) -> Front:
    pick = arguments.pick
    limits = {name: getattr(arguments, name) for name in ("max_rules", "max_conditions", "max_cost")}
    if pick is not None or any(limit is not None for limit in limits.values()):
        pick = int(pick) if pick and pick.removeprefix("-").isdecimal() else pick
        front.choose("best" if pick is None else pick, **limits)
    return front
