"""Makes the standard streams safe to use, however the caller left them."""

import io
import os
import sys
from typing import Any

OUTPUT_NAME = "standard output"


class _Output(io.FileIO):
    """Its error names it, and comes once: what follows is dropped, or Python would complain again as it exits."""

    failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed, error.filename = True, OUTPUT_NAME
            raise


def prepare_streams() -> None:
    # The next file to be opened would take a closed stream's number, and receive its text. Writing to this
    # stand-in for standard output still fails, as it should.
    for stream, access in ((sys.stdin, os.O_RDONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_WRONLY)):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, access), True)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stderr = sys.stderr or open(2, "w", closefd=False)  # noqa: SIM115
    if sys.stdout is sys.__stdout__ and not os.isatty(1):
        if sys.stdout is not None:
            sys.stdout.flush()
        output = io.BufferedWriter(_Output(1, "w", closefd=False))
        sys.stdout = io.TextIOWrapper(output, line_buffering=getattr(sys.stdout, "write_through", False))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
