"""Delivering state events."""

import queue
import threading
from collections.abc import Callable
from dataclasses import replace

from nacosctl.companion.log import log
from nacosctl.companion.model import StateEvent
from nacosctl.companion.provider.callbacks import Callbacks

Listener = Callable[[StateEvent], object]


class Mailbox:
    """One listener's events, delivered in order on a thread that serves no other."""

    def __init__(self, listener: Listener, callbacks: Callbacks) -> None:
        self._listener, self._callbacks = listener, callbacks
        self._events: queue.SimpleQueue[StateEvent | None] = queue.SimpleQueue()
        self._last: StateEvent | None = None
        threading.Thread(target=self._deliver, name="nacosctl listener", daemon=True).start()

    def post(self, state: StateEvent) -> None:
        if state != self._last:
            self._events.put(replace(state, changed=not self._last or state.online != self._last.online))
        self._last = state

    def close(self) -> None:
        self._events.put(None)

    def _deliver(self) -> None:
        while event := self._events.get():
            try:
                self._callbacks.call(self._listener, event)
            except BaseException:  # also a cancelled coroutine, or sys.exit
                log.exception("A state listener failed")
