"""Holding SIGTERM back from the server until the instance has drained."""

import os
import signal
import threading
from collections.abc import Callable
from types import FrameType

from nacosctl.companion.log import log


class Sigterm:
    """Create it on the main thread, after the server has set its own handler."""

    def __init__(self, drain: Callable[[], None], close: Callable[[], None]) -> None:
        self._drain, self._close = drain, close
        self._pid = os.getpid()
        self._draining = self._passing = False
        self._next = signal.signal(signal.SIGTERM, self._handle)

    def remove(self) -> None:
        self._passing = True
        on_main = threading.current_thread() is threading.main_thread()
        if on_main and signal.getsignal(signal.SIGTERM) == self._handle:
            signal.signal(signal.SIGTERM, self._next or signal.SIG_DFL)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._passing or os.getpid() != self._pid:
            self._pass_on(number, frame)
        elif not self._draining:  # servers send it more than once
            self._draining = True
            threading.Thread(target=self._run, name="nacosctl-shutdown", daemon=True).start()

    def _run(self) -> None:
        try:
            self._drain()
            if self._next == signal.SIG_DFL:  # the process is about to die with no chance to say goodbye
                self._close()
        except Exception:
            log.exception("Draining failed")
        self._passing = True
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _pass_on(self, number: int, frame: FrameType | None) -> None:
        if callable(self._next):
            self._next(number, frame)
        elif self._next != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            os._exit(128 + number)  # process 1 of a container is not killed by that
