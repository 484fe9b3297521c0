"""Whether one library may take new work."""

import os
import threading
import weakref
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, Protocol

from nacosctl.companion.integrations.owners import OWNERS
from nacosctl.companion.log import log
from nacosctl.companion.provider.work import Work, reason


class Source(Protocol):
    """A channel, worker or scheduler. Both methods are called from other threads."""

    def nudge(self) -> None:
        """Have it look at the switch."""

    def busy(self) -> Iterable[str]: ...


class _Held(NamedTuple):
    shared: bool
    failure: str = ""


class WorkSwitch:
    """It begins off. Take work on only under `lock`, so that `busy` cannot miss it.

    An instance's own work is on while it is online. Work that instances share is off on a canary too.
    """

    def __init__(self, library: str) -> None:
        self._library = library
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)
        for shared in (False, True):
            start, stop = (partial(self._set, shared, on) for on in (True, False))
            unstarted = partial(self._unstarted, shared)
            OWNERS.add(
                Work(library, start, stop, self._busy, instant=True, shared=shared, unstarted=unstarted)
            )

    def is_on(self, shared: bool) -> bool:
        return self._on[shared]

    def watch(self, source: Source) -> None:
        with self.lock:
            if not self._on[False] and not self._sources:
                log.info("Holding %s until the companion has started and is online", self._library)
            self._sources.add(source)

    def hold(self, name: str, shared: bool) -> None:
        """The application takes this listener to be running. It is reported until `release`, even if its
        connection is gone by then."""
        with self.lock:
            self._held[name] = _Held(shared)

    def release(self, name: str) -> None:
        """It has started, or the application no longer wants it."""
        with self.lock:
            self._held.pop(name, None)

    def failed(self, name: str, error: BaseException) -> None:
        with self.lock:
            if name in self._held:
                self._held[name] = self._held[name]._replace(failure=reason(error))

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self._on = {False: False, True: False}
        self._held: dict[str, _Held] = {}
        self._sources: weakref.WeakSet[Source] = weakref.WeakSet()

    def _set(self, shared: bool, on: bool) -> None:
        with self.lock:
            self._on[shared] = on
            sources = list(self._sources)
        for source in sources:
            try:
                source.nudge()
            except Exception:  # its connection has closed; if not, it stays busy
                log.debug("Cannot reach a source of %s", self._library, exc_info=True)

    def _busy(self) -> set[str]:
        with self.lock:
            sources = list(self._sources)
        return {name for source in sources for name in source.busy()}

    def _unstarted(self, shared: bool) -> dict[str, str]:
        with self.lock:
            return {name: held.failure for name, held in self._held.items() if held.shared == shared}
