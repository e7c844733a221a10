"""The entry point. It imports a command's module only to run it, so that `--help` is instant."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from pyweka_moea import compiling, progress
from pyweka_moea.cli.arguments import build_parser
from pyweka_moea.errors import InputError, InputWarning

INTERRUPTED = 130


def say(message: str) -> None:
    """One line on standard error, whatever characters the user's names hold."""
    print("pyweka-moea: " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)


def _show_warning(message: Warning | str, category: type[Warning], *place: Any) -> None:
    say(f"{'note' if issubclass(category, InputWarning) else 'warning'}: {message}")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        if getattr(arguments, "heap", None):
            os.environ["PYWEKA_MOEA_HEAP"] = arguments.heap  # worker processes read it too
        compiling.announce()
        with warnings.catch_warnings(), progress.shown(sys.stderr.isatty()):
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            status = import_module(f"pyweka_moea.cli.{arguments.command.replace('-', '_')}").run(arguments)
        sys.stdout.flush()
        return status or 0
    except InputError as error:
        say(f"error: {error}")
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except MemoryError:
        say("error: out of memory")
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(f"error: {error.filename or 'standard output'}: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush again as it exits
    return 1
