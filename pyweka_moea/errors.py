"""The errors and warnings that are about the user's input rather than about a fault of ours."""

import difflib
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """A file, table or option cannot be used. The message is one line: where, and why."""


class InputWarning(UserWarning):
    """Part of the input was left out or reinterpreted."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely typo, or else the choices."""
    choices = list(known)
    close = difflib.get_close_matches(word, choices, n=1)
    if close:
        return f"did you mean {close[0]!r}?"
    return "choose from " + ", ".join(map(repr, choices[:12])) + (", ..." if len(choices) > 12 else "")
