"""The errors and warnings that are about the user's input rather than about a fault of ours."""

import difflib
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

_IN_SHELL = "PYWEKA_MOEA_IN_SHELL"  # in the environment, so that worker processes see it too
_LOAD_ARGUMENTS = ("class_name", "nominal", "numeric", "missing", "encoding", "decimal", "sheet", "header", "order")


class InputError(ValueError):
    """A file, table or option cannot be used. The message is one line: where, and why."""


class InputWarning(UserWarning):
    """Part of the input was left out or reinterpreted."""


@dataclass
class _Note:
    """The first of some like notes, and what the others add to it."""

    message: str
    is_routine: bool
    columns: dict[str, None] = field(default_factory=dict)
    count: int = 0
    total: int = 0
    counted_at: int | None = None  # so that a block which is looked at twice counts once
    repeats: str = ""
    times: int = 0

    def text(self) -> str:
        rows = f" ({self.count} of {self.total} rows)" if self.total else ""
        rows += f" ({self.times} {self.repeats})" if self.repeats and self.times > 1 else ""
        others = list(self.columns)[1:]
        return self.message + rows + (f"; likewise {listed(others)}" if others else "")


@dataclass
class Notes:
    kept: dict[str, _Note] = field(default_factory=dict)
    n_rows: int = 0  # the rows so far, kept by one who takes a table in blocks


_gathering: ContextVar[Notes | None] = ContextVar("notes", default=None)


def warn(
    message: str,
    *,
    like: str = "",
    column: str = "",
    rows: tuple[int, int] = (0, 0),
    routine: bool = False,
    repeats: str = "",
) -> None:
    """Give a note. `rows` says how many rows it is about, and of how many.

    Under `merged_notes`, those with the same `like` become one, which lists their columns, or says how many
    `repeats` it stands for. `routine` ones come last.
    """
    notes = _gathering.get()
    note = _Note(message, routine, repeats=repeats)
    if notes is not None:
        note = notes.kept.setdefault(like or message, note)
    note.columns[column] = None
    note.times += 1
    block = 0 if notes is None else notes.n_rows
    if column == next(iter(note.columns)) and note.counted_at != block:
        note.count += rows[0]
        note.total += rows[1]
        note.counted_at = block
    if notes is None:
        warnings.warn(note.text(), InputWarning, stacklevel=3)


@contextmanager
def merged_notes() -> Iterator[Notes]:
    """Hold notes back until the block ends, and then give each kind once."""
    if (outer := _gathering.get()) is not None:
        yield outer
        return
    notes = Notes()
    token = _gathering.set(notes)
    try:
        yield notes
    finally:
        _gathering.reset(token)
        for note in sorted(notes.kept.values(), key=lambda note: note.is_routine):
            note.total = note.total and (notes.n_rows or note.total)
            warnings.warn(note.text(), InputWarning, stacklevel=3)


@contextmanager
def library_errors(source: str, what: str) -> Iterator[None]:
    """A library that reads a format passes on whatever its parsers raise, and one in Rust may even panic."""
    try:
        yield
    except (InputError, InputWarning, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{source}: not {what}, or a damaged or encrypted one ({cause})") from None


@contextmanager
def no_notes() -> Iterator[None]:
    """For work on part of a table, whose notes the whole has given."""
    token = _gathering.set(Notes())
    try:
        yield
    finally:
        _gathering.reset(token)


@contextmanager
def in_shell() -> Iterator[None]:
    """Within this block, messages name flags."""
    os.environ[_IN_SHELL] = "1"
    try:
        yield
    finally:
        os.environ.pop(_IN_SHELL, None)


def option(name: str, value: str | float | None = None, *, python: str = "") -> str:
    """An option as the caller would type it: `--family poisson` in the shell, and `family="poisson"` in Python.

    `python` is the whole wording for Python, where that has no argument of this name. Call it as the message is made,
    and not on import.
    """
    if _IN_SHELL in os.environ:
        return "--" + name.replace("_", "-") + ("" if value is None else f" {value}")
    name = "class_name" if name == "target" else name
    argument = f"{name}={'...' if value is None else json.dumps(value, ensure_ascii=False)}"
    return python or (f"load({argument})" if name in _LOAD_ARGUMENTS else argument)


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(repr, texts[:most])) + more


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely typo, or else the choices."""
    choices = list(known)
    close = difflib.get_close_matches(word, choices, n=1)
    if close:
        return f"did you mean {close[0]!r}?"
    return "choose from " + ", ".join(map(repr, choices[:12])) + (", ..." if len(choices) > 12 else "")
