"""The warnings of many fits, each said once."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def caught_notes() -> Iterator[list[str]]:
    """Yield a list that holds the block's warnings, a line each, once it has ended."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += distinct(" ".join(str(warning.message).split()) for warning in caught)


def kind_of(note: str) -> str:
    """A note without its counts, which differ from fold to fold."""
    return re.sub(r"[\d.,]+", "", note)


def distinct(notes: Iterable[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for note in notes:
        firsts.setdefault(kind_of(note), note)
    return list(firsts.values())
