"""A clock that jumps, and actors that take turns on it, so that a history depends on its seed alone."""

import heapq
import itertools

from greenlet import getcurrent, greenlet

EPOCH = 1_800_000_000


class Scheduler:
    def __init__(self, slowness=1):
        self.now = 1000.0
        self.slowness = slowness  # nacosctl oversleeps by this factor, as on a busy machine
        self._waiting = []
        self._order = itertools.count()
        self._main = getcurrent()
        self._limit = 0.0

    def spawn(self, work, after=0):
        heapq.heappush(self._waiting, (self.now + after, next(self._order), greenlet(work, self._main)))

    def pause(self, seconds):
        until = self.now + seconds
        if getcurrent() is self._main:
            self.run(until)
        elif until > self._limit or (self._waiting and self._waiting[0][0] <= until):
            heapq.heappush(self._waiting, (until, next(self._order), getcurrent()))
            self._main.switch()
        self.now = max(self.now, until)

    def run(self, until=float("inf")):
        """Until every actor has ended."""
        self._limit = until
        while self._waiting and self._waiting[0][0] <= until:
            at, _, actor = heapq.heappop(self._waiting)
            self.now = max(self.now, at)
            actor.switch()
