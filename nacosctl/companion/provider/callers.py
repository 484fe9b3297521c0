"""Who has called this instance lately, and which of them have not let go."""

import math
import threading
import time
from collections.abc import Callable

from nacosctl.protocol import names
from nacosctl.protocol.reports import LAG, MORE

MAX_CALLERS = 500
_MAX_DETAILS = 100
_MEMORY = 600.0
_QUIET, _LONGEST_QUIET = 4.0, 60.0
_QUIET_STEP = 5
_EXEMPT = 1.0


class Callers:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.address = ""
        self.on_news: Callable[[], None] = lambda: None
        self._clock = clock
        self._lock = threading.Lock()
        self._last_call: dict[str, float] = {}
        self._longest_gap: dict[str, float] = {}
        self._peers: dict[str, str] = {}
        self._offline_at = math.inf
        self._mark, self._marked_at = 0, -math.inf

    def called(self, header: str, peer: str) -> str:
        """The caller: its process id if the header vouches for this call, else its address."""
        process, _, address = header.partition(" ")
        vouched = address == self.address and names.PROCESS_ID.fullmatch(process)
        caller = process if vouched else peer[:60] or "unknown"
        with self._lock:
            now = self._clock()
            last = self._last_call.get(caller)
            if last is None and len(self._last_call) >= MAX_CALLERS:
                caller, last = MORE, self._last_call.get(MORE)
            elif last is None and vouched:
                self._peers[caller] = peer[:60]
            self._last_call[caller] = now
            if last is not None and last >= self._offline_at:
                self._longest_gap[caller] = max(now - last, self._longest_gap.get(caller, 0))
        if last is None or now >= self._offline_at:
            self.on_news()
        return caller

    def answered(self, caller: str) -> None:
        # One that cannot report may call again as soon as a long call has been answered.
        if not names.PROCESS_ID.fullmatch(caller):
            with self._lock:
                self._last_call[caller] = self._clock()

    def switched(self, online: bool) -> None:
        with self._lock:
            self._offline_at = math.inf if online else self._clock()
            self._longest_gap.clear()

    def forget(self, caller: str) -> None:
        with self._lock:
            self._drop(caller)

    def recent(self) -> tuple[list[str], list[str]]:
        """Who has called lately, and which of them have not let go."""
        with self._lock:
            now = self._clock()
            for caller in [caller for caller, last in self._last_call.items() if now - last > _MEMORY]:
                self._drop(caller)
            last_calls = self._last_call.copy()
        callers = sorted(last_calls)
        return callers, [caller for caller in callers if self._is_calling(caller, last_calls[caller], now)]

    def may_hold_a_list(self) -> list[str]:
        """The recent callers, but for processes that have been quiet for a whole lag."""
        with self._lock:
            now, last_calls = self._clock(), self._last_call.copy()
        return [
            caller
            for caller, last in last_calls.items()
            if now - last < (LAG if names.PROCESS_ID.fullmatch(caller) else _MEMORY)
        ]

    def peers(self) -> dict[str, str]:
        """Where the callers with a process id have called from."""
        with self._lock:
            return dict(sorted(self._peers.items())[:_MAX_DETAILS])

    def quiet(self, mark: int) -> dict[str, int]:
        """Seconds since each caller's last call, never too many.

        They change only with the mark, and in steps while offline, so that an idle instance writes nothing.
        """
        with self._lock:
            now, last_calls = self._clock(), self._last_call.copy()
        if mark != self._mark:
            self._mark, self._marked_at = mark, now

        def seconds(last: float) -> int:
            stepped = min((now - last) // _QUIET_STEP * _QUIET_STEP, _LONGEST_QUIET)
            return int(max(self._marked_at - last, 0 if self._offline_at == math.inf else stepped))

        order = sorted(last_calls, key=lambda caller: (not names.PROCESS_ID.fullmatch(caller), caller))
        return {caller: quiet for caller in order[:_MAX_DETAILS] if (quiet := seconds(last_calls[caller]))}

    def _drop(self, caller: str) -> None:
        for known in (self._last_call, self._longest_gap, self._peers):
            known.pop(caller, None)

    def _is_calling(self, caller: str, last: float, now: float) -> bool:
        if names.PROCESS_ID.fullmatch(caller) and last <= self._offline_at + _EXEMPT:
            return False
        quiet = min(max(_QUIET, 2 * self._longest_gap.get(caller, 0)), _LONGEST_QUIET)
        return self._offline_at != math.inf and now - last < quiet
