"""Ctrl-C and SIGTERM end a command alike: cleanly, promptly, and with the status that shells expect."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress
from typing import Any, Self

UNHEARD_SECONDS = 0.6  # Python cannot raise an exception while it waits for Java or for compiled code
CLEANING_SECONDS = 5.0
LEAVING_SECONDS = 0.4  # Python waits for its threads as it exits, and one may be compiling
_DEFAULTS: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class Stopping:
    """Within the block, either signal raises KeyboardInterrupt, unless the caller ignores or handles it.

    A command that owns its process also ends it, should the exception not do so. Outputs are whole or absent even then.
    """

    def __init__(self, owns_process: bool) -> None:
        self._owns_process, self._number = owns_process, int(signal.SIGINT)
        self._heard, self._finished, self._unsaid = threading.Event(), threading.Event(), threading.Lock()
        in_main = threading.current_thread() is threading.main_thread()
        self._signals = [n for n, default in _DEFAULTS.items() if in_main and signal.getsignal(n) == default]

    def __enter__(self) -> Self:
        if self._owns_process and self._signals:
            bell, ear = socket.socketpair()
            bell.setblocking(False)
            signal.set_wakeup_fd(bell.detach())
            threading.Thread(target=self._watch, args=(ear,), daemon=True).start()
        for number in self._signals:
            signal.signal(number, self._interrupt)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self._finished.set()
        for number in () if self._owns_process else self._signals:
            signal.signal(number, _DEFAULTS[number])
        if isinstance(error, Exception) and self._heard.is_set():  # an interrupted import, say, raises its own kind
            raise KeyboardInterrupt from None

    def _interrupt(self, number: int, frame: Any) -> None:
        first = not self._heard.is_set()  # `timeout` signals twice, and the second must not break off the cleaning up
        if first:
            self._number = number
            self._heard.set()
        if first and not self._finished.is_set():
            raise KeyboardInterrupt

    def _watch(self, ear: socket.socket) -> None:
        while (number := ear.recv(1)[0]) not in self._signals:
            pass
        if not self._heard.wait(UNHEARD_SECONDS):
            self._number = number
        elif self._finished.wait(CLEANING_SECONDS):
            time.sleep(LEAVING_SECONDS)
        os._exit(self.report())

    def report(self) -> int:
        """Say what happened, once, and return the exit status."""
        if self._unsaid.acquire(blocking=False):
            with suppress(OSError):
                os.write(2, b"pyweka-moea: %s\n" % (b"interrupted" if self._number == signal.SIGINT else b"terminated"))
        return 128 + self._number
