"""The entry point. It imports a command's module only to run it, so that `--help` is instant."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from pyweka_moea.cli.stopping import Stopping
from pyweka_moea.cli.streams import OUTPUT_NAME, prepare_streams
from pyweka_moea.errors import InputError, InputWarning, in_shell

OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's own rate, collecting takes a tenth of a short command's time


def say(message: str) -> None:
    """One line on standard error, whatever characters the user's names hold."""
    with suppress(OSError):
        print("pyweka-moea: " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


def _show_warning(message: Warning | str, category: type[Warning], *place: Any) -> None:
    say(f"{'note' if issubclass(category, InputWarning) else 'warning'}: {message}")


def _run(argv: Sequence[str] | None) -> int:
    # These wait until signals are handled, so that an early one ends the command as a late one does.
    from pyweka_moea import progress
    from pyweka_moea.cli.arguments import build_parser
    from pyweka_moea.jit import compiling

    try:
        arguments = build_parser().parse_args(argv)
        if getattr(arguments, "heap", None):
            os.environ["PYWEKA_MOEA_HEAP"] = arguments.heap  # worker processes read it too
        compiling.announce()
        with warnings.catch_warnings(), progress.shown(sys.stderr.isatty()):
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            return import_module(f"pyweka_moea.cli.{arguments.command.replace('-', '_')}").run(arguments) or 0
    finally:
        sys.stdout.flush()


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, this is the program itself, and the process ends with it."""
    prepare_streams()
    stopping = Stopping(owns_process=argv is None)
    if argv is None:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with stopping, in_shell():
            return _run(argv)
    except InputError as error:
        say(f"error: {error}")
    except KeyboardInterrupt:
        return stopping.report()
    except MemoryError:
        say("error: out of memory")
    except OSError as error:
        if (type(error), error.filename) != (BrokenPipeError, OUTPUT_NAME):  # a reader such as `head` has had enough
            say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
    finally:
        if argv is None:
            gc.freeze()  # or Python would search all of Numba for garbage as it exits
    return 1
