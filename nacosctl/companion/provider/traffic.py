"""The requests that this instance is answering, and who has sent any lately."""

import math
import threading
import time
from collections.abc import Callable

from nacosctl.protocol import names
from nacosctl.protocol.reports import MORE

MAX_CALLERS = 500
_MEMORY = 600.0
_QUIET, _LONGEST_QUIET = 4.0, 60.0
_EXEMPT = 1.0
_REFRESH = 0.5


class Traffic:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.address = ""
        self.in_flight = 0
        self.counting = False
        self.on_news: Callable[[], None] = lambda: None
        self._clock = clock
        self._lock = threading.Lock()
        self._last_call: dict[str, float] = {}
        self._longest_gap: dict[str, float] = {}
        self._offline_at = math.inf
        self._calls = self._errors = 0
        self._shown, self._shown_at = (0, 0), -math.inf

    def begin(self, header: str, remote_ip: str) -> str:
        """The caller, for `end`."""
        process, _, address = header.partition(" ")
        vouched = address == self.address and names.PROCESS_ID.fullmatch(process)
        caller = process if vouched else remote_ip[:60] or "unknown"
        with self._lock:
            now = self._clock()
            self.in_flight += 1
            last = self._last_call.get(caller)
            if last is None and len(self._last_call) >= MAX_CALLERS:
                caller, last = MORE, self._last_call.get(MORE)
            self._last_call[caller] = now
            if last is not None and last >= self._offline_at:
                self._longest_gap[caller] = max(now - last, self._longest_gap.get(caller, 0))
        if last is None or now >= self._offline_at:
            self.on_news()
        return caller

    def end(self, caller: str, failed: bool = False) -> None:
        with self._lock:
            # One that cannot report may call again as soon as a long call has been answered.
            if not names.PROCESS_ID.fullmatch(caller):
                self._last_call[caller] = self._clock()
            self.in_flight -= 1
            if self.counting:
                self._calls += 1
                self._errors += failed

    def count_outcomes(self, counting: bool) -> None:
        with self._lock:
            if counting != self.counting:
                self.counting, self._calls, self._errors, self._shown = counting, 0, 0, (0, 0)

    def outcomes(self) -> tuple[int, int]:
        """Finished requests and failed ones. Each change is a write to Nacos, so they lag a little."""
        with self._lock:
            if self._clock() - self._shown_at >= _REFRESH:
                self._shown, self._shown_at = (self._calls, self._errors), self._clock()
            return self._shown

    def switched(self, online: bool) -> None:
        with self._lock:
            self._offline_at = math.inf if online else self._clock()
            self._longest_gap.clear()

    def forget(self, caller: str) -> None:
        with self._lock:
            self._last_call.pop(caller, None)
            self._longest_gap.pop(caller, None)

    def callers(self) -> tuple[list[str], list[str]]:
        """Who has called lately, and which of them have not let go."""
        with self._lock:
            now = self._clock()
            for caller in [caller for caller, last in self._last_call.items() if now - last > _MEMORY]:
                del self._last_call[caller]
                self._longest_gap.pop(caller, None)
            last_calls = self._last_call.copy()
        callers = sorted(last_calls)
        return callers, [caller for caller in callers if self._is_calling(caller, last_calls[caller], now)]

    def _is_calling(self, caller: str, last: float, now: float) -> bool:
        if names.PROCESS_ID.fullmatch(caller) and last <= self._offline_at + _EXEMPT:
            return False
        quiet = min(max(_QUIET, 2 * self._longest_gap.get(caller, 0)), _LONGEST_QUIET)
        return self._offline_at != math.inf and now - last < quiet
