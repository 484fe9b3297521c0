"""How requests have ended since a version of the service became a canary."""

import bisect
import math
import threading
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

_REFRESH = 0.5
_STEPS = (10, 13, 16, 20, 25, 32, 40, 50, 63, 80)
_BOUNDS = (1, 2, 3, 4, 5, 6, 8, *(step * 10**power for power in range(4) for step in _STEPS), 100_000)


class Counts(NamedTuple):
    calls: int
    errors: int
    handled: int
    millis: dict[str, int]


class Outcomes:
    _shown_at: float

    def __init__(self, clock: Callable[[], float]) -> None:
        self.counting = False
        self._clock = clock
        self._lock = threading.Lock()
        self._reset()

    def count(self, counting: bool) -> None:
        with self._lock:
            if counting != self.counting:
                self.counting = counting
                self._reset()

    def add(self, failed: bool, handled: bool, seconds: float | None) -> None:
        """`seconds` is None for a stream, whose length says nothing of its speed."""
        with self._lock:
            if not self.counting:
                return
            self._calls += 1
            self._errors += failed
            self._handled += handled and not failed
            if seconds is not None:
                self._latencies[
                    _BOUNDS[bisect.bisect_left(_BOUNDS, seconds * 1000, 0, len(_BOUNDS) - 1)]
                ] += 1

    def counts(self) -> Counts:
        """Each change is a write to Nacos, so they lag a little."""
        with self._lock:
            if self._clock() - self._shown_at >= _REFRESH:
                millis = {str(bound): count for bound, count in sorted(self._latencies.items())}
                self._shown = Counts(self._calls, self._errors, self._handled, millis)
                self._shown_at = self._clock()
            return self._shown

    def _reset(self) -> None:
        self._calls = self._errors = self._handled = 0
        self._latencies: Counter[int] = Counter()
        self._shown, self._shown_at = Counts(0, 0, 0, {}), -math.inf
