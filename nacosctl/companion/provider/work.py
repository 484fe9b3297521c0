"""Work that runs only while the instance is online."""

import re
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from nacosctl.companion.log import log
from nacosctl.companion.provider.callbacks import Callbacks

_RETRY = 1.0


@dataclass(frozen=True)
class Work:
    name: str
    start: Callable[[], object]
    stop: Callable[[], object]
    busy: Callable[[], Collection[str]]
    """The names of what is in flight."""
    instant: bool = False
    """Its `start` and `stop` are plain functions that neither block nor raise."""
    shared: bool = True
    """Instances compete for it, so a canary leaves it to the live version."""
    unstarted: Callable[[], Mapping[str, str]] = dict
    """The parts that have not started though `start` has returned, each with why it failed, if it has."""


class InstantWorker:
    def __init__(self, work: Work) -> None:
        self.work, self._running = work, False

    def want(self, running: bool) -> None:
        if running != self._running:
            self._running = running
            (self.work.start if running else self.work.stop)()

    def close(self) -> None:
        self.want(False)

    def busy(self) -> Collection[str]:
        return _busy(self.work, stopped=not self._running)

    def unstarted(self) -> Mapping[str, str]:
        return self.work.unstarted() if self._running else {}


class Worker:
    """Starts and stops one piece of work, in order, on a thread that serves no other."""

    def __init__(self, work: Work, callbacks: Callbacks) -> None:
        self.work, self._callbacks = work, callbacks
        self._changed = threading.Condition()
        self._wanted = self._closed = False
        self._start_failure = ""
        self._running: bool | None = False  # None: a call is under way, or has failed
        threading.Thread(target=self._run, name=f"nacosctl {work.name}", daemon=True).start()

    def want(self, running: bool) -> None:
        with self._changed:
            self._wanted = running
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._wanted, self._closed = False, True
            self._changed.notify()

    def busy(self) -> Collection[str]:
        with self._changed:
            stopped = self._running is False and not self._wanted
        return _busy(self.work, stopped)

    def unstarted(self) -> Mapping[str, str]:
        with self._changed:
            return {self.work.name: self._start_failure} if self._wanted and not self._running else {}

    def _run(self) -> None:
        failing = False
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._running != self._wanted or self._closed)
                if self._closed and (self._running is False or failing):
                    return
                wanted, self._running = self._wanted, None
            try:
                self._callbacks.call(self.work.start if wanted else self.work.stop)
            except BaseException as error:  # also a cancelled coroutine, or sys.exit
                if not failing:
                    log.exception("%s failed to %s; retrying", self.work.name, "start" if wanted else "stop")
                failing, self._start_failure = True, reason(error) if wanted else ""
                with self._changed:
                    self._changed.wait(_RETRY)
            else:
                failing, self._start_failure, self._running = False, "", wanted


def reason(error: BaseException) -> str:
    """For a report. A library's message may hold a broker's URL, and that a password."""
    return re.sub(r"//\S*@", "//", f"{type(error).__name__}: {error}".removesuffix(": "))


def _busy(work: Work, stopped: bool) -> Collection[str]:
    try:
        return work.busy() or (() if stopped else (work.name,))
    except Exception:
        log.debug("%s cannot say what is in flight", work.name, exc_info=True)
        return (work.name,)
