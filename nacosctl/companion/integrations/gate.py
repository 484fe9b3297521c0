"""Whether one library may take new work."""

import os
import threading
import weakref
from collections.abc import Iterable
from typing import Protocol

from nacosctl.companion.integrations.owners import OWNERS
from nacosctl.companion.log import log
from nacosctl.companion.provider.work import Work


class Source(Protocol):
    """A channel, worker or scheduler. Both methods are called from other threads."""

    def nudge(self) -> None:
        """Have it look at the gate."""

    def busy(self) -> Iterable[str]: ...


class Gate:
    """It begins closed. Take work on only under `lock`, so that `busy` cannot miss it."""

    def __init__(self, library: str) -> None:
        self._library = library
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)
        OWNERS.add(Work(library, lambda: self._set(True), lambda: self._set(False), self._busy, instant=True))

    def watch(self, source: Source) -> None:
        with self.lock:
            if not self.open and not self._sources:
                log.info("Holding %s until the companion has started and is online", self._library)
            self._sources.add(source)

    def _reset(self) -> None:
        self.open = False
        self.lock = threading.RLock()
        self._sources: weakref.WeakSet[Source] = weakref.WeakSet()

    def _set(self, open: bool) -> None:
        with self.lock:
            self.open = open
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
