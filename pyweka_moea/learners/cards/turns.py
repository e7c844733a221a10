"""Lets searches in several threads take turns at their many short steps, and run only their long ones side by side.

NumPy lets go of the GIL in most calls, however short. Two threads would hand it to and fro thousands of times in a fit,
which costs more than those calls do. A thread that waits for its turn asks for the GIL only when the turn is free.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MOST_ROWS = 20_000  # with more, NumPy's own calls are long enough to be worth running side by side
_turn = threading.Lock()
_thread = threading.local()


def _set_turn(is_wanted: bool) -> bool:
    """Take the turn or give it up. Returns whether this thread had it."""
    had_turn = vars(_thread).get("has_turn", False)
    if is_wanted and not had_turn:
        _turn.acquire()
    elif had_turn and not is_wanted:
        _turn.release()
    _thread.has_turn = is_wanted
    return had_turn


@contextmanager
def in_turn(is_wanted: bool) -> Iterator[None]:
    """Run a block in turn or out of turn, and then go on as before."""
    had_turn = _set_turn(is_wanted)
    try:
        yield
    finally:
        _set_turn(had_turn)


def _free_the_turn() -> None:
    global _turn
    _turn = threading.Lock()


if hasattr(os, "register_at_fork"):  # a child process lacks the thread that had the turn
    os.register_at_fork(after_in_child=_free_the_turn)
