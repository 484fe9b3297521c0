"""Steady calls to a sample application, to count the ones that fail."""

import threading
import time
from dataclasses import dataclass

import httpx

from testbed.api import require_loopback
from testbed.process import wait_until


@dataclass(frozen=True)
class Call:
    """Times are `time.monotonic`. A call that got no answer has the error as its body."""

    started: float
    ended: float
    ok: bool
    body: str


class Load:
    """GETs `url` about `rate` times a second, from `start` or `with` until `stop`, for `limit` s at most."""

    def __init__(self, url: str, rate: float = 40, workers: int = 4, *, limit: float = 900) -> None:
        require_loopback(httpx.URL(url).host)
        self.url = url
        self._limit = limit
        self._period = workers / rate
        self._calls: list[Call] = []
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, args=[turn / rate], daemon=True) for turn in range(workers)
        ]

    def __enter__(self) -> "Load":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def calls(self) -> list[Call]:
        """The finished calls, in the order they ended."""
        return list(self._calls)

    @property
    def total(self) -> int:
        return len(self._calls)

    @property
    def failed(self) -> int:
        return sum(not call.ok for call in self.calls)

    def start(self) -> "Load":
        for thread in self._threads:
            thread.start()
        return self

    def wait_for(self, n: int, timeout: float = 120) -> list[Call]:
        """Wait for `n` more calls, begun from now on, and return them."""
        now, before = time.monotonic(), self.total

        def since() -> list[Call]:
            return [call for call in self._calls[before:] if call.started >= now]

        wait_until(lambda: len(since()) >= n, f"{n} more calls to {self.url}", timeout)
        return since()[:n]

    def stop(self) -> None:
        """Calls in flight finish, and count."""
        self._stopped.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def _work(self, delay: float) -> None:
        due = time.monotonic() + delay
        end = due + self._limit
        with httpx.Client(timeout=10, trust_env=False) as client:
            while due < end and not self._stopped.wait(max(0, due - time.monotonic())):
                self._calls.append(self._call(client))
                due = max(due + self._period, time.monotonic())  # no burst after a slow call

    def _call(self, client: httpx.Client) -> Call:
        started = time.monotonic()
        try:
            response = client.get(self.url)
        except httpx.HTTPError as error:
            return Call(started, time.monotonic(), False, repr(error))
        return Call(started, time.monotonic(), response.status_code == 200, response.text)
