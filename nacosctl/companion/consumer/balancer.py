"""The weighted choice of an instance, and the calls that are in flight."""

import bisect
import itertools
import random
import threading
from collections.abc import Sequence

from nacosctl.companion.model import Instance, NoInstance
from nacosctl.protocol import names
from nacosctl.protocol.digest import digest
from nacosctl.protocol.reports import MORE

_MAX_BUSY = 100


class Call:
    """A call to `instance`. Send `headers` with it, and close it when the response has been read."""

    __slots__ = ("_calls", "headers", "instance")

    def __init__(self, instance: Instance, headers: dict[str, str], calls: "dict[Call, None]") -> None:
        self.instance, self.headers, self._calls = instance, headers, calls
        calls[self] = None

    def close(self) -> None:
        self._calls.pop(self, None)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Balancer:
    def __init__(self, service: str, process: str | None) -> None:
        """Without a `process` id, calls do not claim to be covered by a report."""
        self.loaded = threading.Event()
        self._service, self._process = service, process
        self._lock = threading.Lock()
        self._calls: dict[Call, None] = {}
        self._usable: list[tuple[Instance, dict[str, str]]] = []
        self._bounds: list[float] = []
        self._addresses: set[str] = set()
        self._digest: str | None = None
        self._why_empty = "Nacos has not sent its instances"

    @property
    def in_flight(self) -> int:
        return len(self._calls)

    def update(self, instances: Sequence[Instance]) -> None:
        usable = [(each, self._headers(each)) for each in instances if each.healthy and each.weight > 0]
        bounds = list(itertools.accumulate(each.weight for each, _ in usable))
        summary = digest((each.address, each.weight) for each in instances)
        with self._lock:
            self._usable, self._bounds, self._digest = usable, bounds, summary
            self._addresses = {each.address for each in instances}
            self._why_empty = "no instance is online, healthy and of a weight above 0"
        self.loaded.set()

    def pick(self) -> Call:
        # Choosing and counting are one step, so a call from the old list is never missing from `busy`.
        with self._lock:
            if not (bounds := self._bounds):
                raise NoInstance(f"Cannot call {self._service}: {self._why_empty}.")
            index = bisect.bisect(bounds, random.random() * bounds[-1], 0, len(bounds) - 1)
            return Call(*self._usable[index], self._calls)

    def state(self) -> tuple[str | None, list[str]]:
        """The digest of the list in use, and the addresses outside it that still have a call."""
        with self._lock:
            summary, listed, calls = self._digest, self._addresses, self._calls.copy()
        busy = {call.instance.address for call in calls} - listed
        return summary, sorted(busy) if len(busy) <= _MAX_BUSY else [MORE]

    def _headers(self, instance: Instance) -> dict[str, str]:
        return {names.CALLER_HEADER: f"{self._process} {instance.address}"} if self._process else {}
