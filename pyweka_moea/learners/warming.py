"""Compiles learners on spare cores while the first of them is being compiled here. A warm cache starts nothing."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from pyweka_moea import compiling
from pyweka_moea.evolve.cores import thread_count
from pyweka_moea.learners.registry import parse_learner, warm_up


@contextmanager
def compiling_ahead(learners: Sequence[str], n_jobs: int | None = -1) -> Iterator[None]:
    """For a block that fits these learners in this order. Children fill the cache from the last one backwards."""
    later = [text for text in learners if parse_learner(text)][:0:-1]

    def start_children() -> None:
        compiling.listeners.remove(start_children)
        n_children = min(thread_count(n_jobs) - 1, len(later))
        for number in range(n_children):
            with suppress(OSError):  # the block compiles whatever it does not find
                child = children.enter_context(_started(later[number::n_children]))
                children.callback(child.kill)

    with ExitStack() as children:
        compiling.listeners.append(start_children)
        try:
            yield
        finally:
            with suppress(ValueError):
                compiling.listeners.remove(start_children)


def _started(learners: Sequence[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *learners],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, imports hang while a thread reads standard input
    for text in sys.argv[1:]:
        warm_up(text)
