"""Ctrl-C and SIGTERM end a command alike: cleanly, promptly, and with the status that shells expect."""

import _thread
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Self

UNHEARD_SECONDS = 0.6  # Python cannot raise an exception while it waits for Java or for compiled code
CLEANING_SECONDS = 5.0
REPEATING_SECONDS = 0.02
LEAVING_SECONDS = 0.4  # Python waits for its threads as it exits, and one may be compiling
_DEFAULTS: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class Stopping:
    """Within the block, either signal raises KeyboardInterrupt, unless the caller ignores or handles it.

    A command that owns its process also ends it, should the exception not do so. Outputs are whole or absent even then.
    """

    def __init__(self, owns_process: bool) -> None:
        self._owns_process = owns_process
        self._number = int(signal.SIGINT)
        self._was_lost = False
        self._heard = threading.Event()
        self._finished = threading.Event()
        self._unsaid = threading.Lock()
        in_main = threading.current_thread() is threading.main_thread()
        self._signals = [n for n, default in _DEFAULTS.items() if in_main and signal.getsignal(n) == default]

    def __enter__(self) -> Self:
        if self._owns_process and self._signals:
            bell, ear = socket.socketpair()
            bell.setblocking(False)
            signal.set_wakeup_fd(bell.detach())
            threading.Thread(target=self._watch, args=(ear,), daemon=True).start()
        self._usual_hook = sys.unraisablehook
        sys.unraisablehook = self._unraisable
        for number in self._signals:
            signal.signal(number, self._interrupt)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self._finished.set()
        sys.unraisablehook = self._usual_hook
        for number in () if self._owns_process else self._signals:
            signal.signal(number, _DEFAULTS[number])
        # An interrupted import may raise its own kind of error, and a library may swallow the interruption whole.
        if self._heard.is_set() and not isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt from None

    def _interrupt(self, number: int, frame: Any) -> None:
        # `timeout` signals twice, and the second must not break off the cleaning up.
        is_new = self._was_lost or not self._heard.is_set()
        if is_new:
            self._number = number
            self._was_lost = False
            self._heard.set()
        if is_new and not self._finished.is_set():
            raise KeyboardInterrupt

    def _unraisable(self, event: Any) -> None:
        """Python drops an exception that is raised in a finalizer or a callback, so the signal is sent again."""
        if event.exc_type is not KeyboardInterrupt or not self._heard.is_set():
            self._usual_hook(event)
            return
        threading.Thread(target=self._repeat, daemon=True).start()

    def _repeat(self) -> None:
        if not self._finished.wait(REPEATING_SECONDS):
            self._was_lost = True
            _thread.interrupt_main(signal.Signals(self._number))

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
