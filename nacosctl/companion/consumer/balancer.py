"""The weighted choice of an instance, and the calls that are in flight."""

import bisect
import itertools
import math
import random
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nacosctl.companion.consumer.warm_up import WarmUp
from nacosctl.companion.model import Instance, NoInstance
from nacosctl.companion.preview.previewed_instances import PreviewedInstances
from nacosctl.companion.preview.tag import TAG, Tag
from nacosctl.companion.streams import STANDING_AFTER
from nacosctl.protocol import names, preview
from nacosctl.protocol.digest import digest

_FIRST_LIST = 10.0
_RAMP_STEP = 0.05


@dataclass(eq=False, slots=True)
class _OpenCall:
    instance: Instance
    began: float
    is_stream: bool = False


class Call:
    """A call to `instance`. Send `headers` with it, and close it when the response has been read."""

    __slots__ = ("_calls", "_open", "headers", "instance")

    def __init__(self, instance: Instance, headers: dict[str, str], calls: dict[_OpenCall, None]) -> None:
        self.instance, self.headers, self._calls = instance, headers, calls
        self._open = _OpenCall(instance, time.monotonic())
        calls[self._open] = None

    def mark_as_stream(self) -> None:
        """It is a WebSocket or the like, so it holds a switch only until it is a minute old."""
        self._open.is_stream = True

    def answered(self, headers: Mapping[str, str]) -> None:
        """With the response's headers, a tester is told which versions answered behind this call."""

    def close(self) -> None:
        self._calls.pop(self._open, None)

    # Nobody can close a call that has been dropped, and it must not hold every later switch.
    __del__ = close

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _TaggedCall(Call):
    __slots__ = ("_service", "_tag")

    def __init__(
        self,
        instance: Instance,
        headers: dict[str, str],
        calls: dict[_OpenCall, None],
        service: str,
        tag: Tag,
    ) -> None:
        super().__init__(instance, {**headers, preview.HEADER: tag.header_value}, calls)
        self._service, self._tag = service, tag

    def answered(self, headers: Mapping[str, str]) -> None:
        answer = headers.get(preview.ANSWER_HEADER, "")
        self._tag.heard(self._service, self.instance.labels.get("version", ""), answer)


class Usage(NamedTuple):
    digest: str | None
    busy: dict[str, float]
    """For each address outside the list that still has a call, the age of the oldest."""
    streams: set[str]
    """The addresses outside the list that have only standing streams."""


class Balancer:
    def __init__(self, service: str, process: str | None, standing_after: float = STANDING_AFTER) -> None:
        """Without a `process` id, calls do not claim to be covered by a report."""
        self.loaded = threading.Event()
        self.previewed = PreviewedInstances()
        self._service, self._process, self._standing_after = service, process, standing_after
        self._list_due = time.monotonic() + _FIRST_LIST
        self._lock = threading.Lock()
        self._calls: dict[_OpenCall, None] = {}
        self._usable: list[tuple[Instance, dict[str, str]]] = []
        self._bounds: list[float] = []
        self._reweigh_at = math.inf
        self._warm_up = WarmUp()
        self._addresses: set[str] = set()
        self._digest: str | None = None
        self._why_empty = "Nacos has not sent its instances"

    @property
    def in_flight(self) -> int:
        """Standing streams aside."""
        now = time.monotonic()
        return sum(not self._is_standing(call, now) for call in self._calls.copy())

    def patience(self) -> float:
        """How long a call may wait for the first list. All share one wait, or a hanging Nacos would hold each."""
        return 0 if self.awaited().is_set() else max(0, self._list_due - time.monotonic())

    def awaited(self) -> threading.Event:
        """The offers come after the list, and a tagged call that missed them would go to the live version."""
        return self.previewed.known if TAG.get() else self.loaded

    def update(self, instances: Sequence[Instance]) -> None:
        usable = [(each, self._headers(each)) for each in instances if each.healthy and each.weight > 0]
        summary = digest((each.address, each.weight) for each in instances)
        with self._lock:
            self._usable, self._digest = usable, summary
            self._addresses = {each.address for each in instances}
            self._why_empty = "no instance is online, healthy and of a weight above 0"
            self._warm_up.listed(self._addresses, time.monotonic())
            self._weigh()
        self.loaded.set()

    def warm_up(self, signal: str) -> int:
        """Returns the number of the last signal."""
        with self._lock:
            self._warm_up.signalled(signal, time.monotonic())
            self._weigh()
            return self._warm_up.last_signal

    def pick(self) -> Call:
        # Choosing and counting are one step, so a call from the old list is never missing from `busy`.
        tag = TAG.get()
        with self._lock:
            if tag and (offered := self.previewed.choose(tag)):
                return _TaggedCall(offered, self._headers(offered), self._calls, self._service, tag)
            if time.monotonic() >= self._reweigh_at:
                self._weigh()
            if not (bounds := self._bounds):
                raise NoInstance(f"Cannot call {self._service}: {self._why_empty}.")
            index = bisect.bisect(bounds, random.random() * bounds[-1], 0, len(bounds) - 1)
            if tag:
                return _TaggedCall(*self._usable[index], self._calls, self._service, tag)
            return Call(*self._usable[index], self._calls)

    def usage(self) -> Usage:
        with self._lock:
            summary, listed, calls = self._digest, self._addresses, self._calls.copy()
        now = time.monotonic()
        busy: dict[str, float] = {}
        streams = set()
        for call in calls:  # the oldest first
            if (address := call.instance.address) in listed:
                continue
            if self._is_standing(call, now):
                streams.add(address)
            else:
                busy.setdefault(address, now - call.began)
        return Usage(summary, busy, streams - busy.keys())

    def _weigh(self) -> None:
        now = time.monotonic()
        cold = self._warm_up.factors(now)
        weights = (each.weight * cold.get(each.address, 1) for each, _ in self._usable)
        self._bounds = list(itertools.accumulate(weights))
        self._reweigh_at = now + _RAMP_STEP if cold else math.inf

    def _is_standing(self, call: _OpenCall, now: float) -> bool:
        return call.is_stream and now - call.began >= self._standing_after

    def _headers(self, instance: Instance) -> dict[str, str]:
        return {names.CALLER_HEADER: f"{self._process} {instance.address}"} if self._process else {}
