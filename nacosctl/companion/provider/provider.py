"""This process as an instance of a service: its state, its work and its report."""

import asyncio
import time
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Literal

from nacosctl.companion.connection.link import Link
from nacosctl.companion.connection.reporter import STACK, Reporter
from nacosctl.companion.log import log
from nacosctl.companion.model import Instance, StateEvent
from nacosctl.companion.provider.callbacks import Callbacks
from nacosctl.companion.provider.events import Listener, Mailbox
from nacosctl.companion.provider.registration import Registration
from nacosctl.companion.provider.siblings import SharedFact
from nacosctl.companion.provider.traffic import MAX_CALLERS, Traffic
from nacosctl.companion.provider.work import InstantWorker, Work, Worker
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.reports import MORE, ProviderReport

_IDLE = 60.0
_MAX_BUSY = 20
_MAX_TEXT = 100


@dataclass(frozen=True)
class Identity:
    group: str
    service: str
    instance: Instance
    enabled: bool
    build: str

    def check(self) -> None:
        instance = self.instance
        if not isinstance(instance.port, int) or not 0 <= instance.port <= 65535:
            raise ValueError(f"port must be a number from 1 to 65535, not {instance.port!r}")
        if instance.ip in ("0.0.0.0", "::"):
            raise ValueError(f"ip must be an address that callers can reach, not {instance.ip}")
        if not 0 <= instance.weight <= 10_000:
            raise ValueError(f"weight must be from 0 to 10000, not {instance.weight}")
        if not isinstance(self.enabled, bool):
            raise TypeError(f"enabled must be True or False, not {self.enabled!r}")
        if not all(isinstance(text, str) for label in instance.labels.items() for text in label):
            raise TypeError("version and labels must be strings")


class Provider:
    """Once built, it belongs to the link's thread."""

    def __init__(self, link: Link, identity: Identity, traffic: Traffic) -> None:
        group, service, instance = identity.group, identity.service, identity.instance
        self.link, self.identity, self.traffic = link, identity, traffic
        self.registration = Registration(group, service, instance, identity.enabled, self._changed)
        self.reporter = Reporter(
            link, group, service, names.providers(group, service), self._report, self._on_goodbye
        )
        self.staying = SharedFact("staying", service, instance.address)
        self.offline_at = self.online_at = time.monotonic()
        self.goodbyes: dict[str, None] = {}
        self._undrained = SharedFact("undrained", service, instance.address)
        self._callbacks = Callbacks()
        self._workers: list[Worker | InstantWorker] = []
        self._mailboxes: list[Mailbox] = []
        self._online: bool | None = None
        self._leaving = self.was_online = False
        self._drained_at: float | None = None
        traffic.address, traffic.on_news = instance.address, self.reporter.changed
        traffic.switched(online=False)
        self.staying.set(True)
        self._undrained.set(True)

    def start(self) -> None:
        self.link.keep(f"register with {self.identity.service}", self.registration.run)
        self.link.keep(f"report as an instance of {self.identity.service}", self.reporter.run)
        self.link.submit(self._keep_siblings_informed())

    def add_work(self, work: Work) -> None:
        self._workers.append(InstantWorker(work) if work.instant else Worker(work, self._callbacks))
        self._changed()

    def add_listener(self, listener: Listener) -> None:
        self._mailboxes.append(Mailbox(listener, self._callbacks))
        self._changed()

    def stop_work(self) -> None:
        self._leaving = True
        self.staying.set(False)
        self._changed()

    def busy(self) -> list[str]:
        requests = {"requests"} if self.traffic.in_flight else set()
        return sorted(requests.union(*(worker.busy() for worker in self._workers)))

    def close(self) -> None:
        self.traffic.on_news = lambda: None
        parts: list[Worker | InstantWorker | Mailbox | SharedFact] = [
            *self._workers,
            *self._mailboxes,
            self.staying,
            self._undrained,
        ]
        for each in parts:
            each.close()

    def _changed(self) -> None:
        online, address = self.registration.online, self.identity.instance.address
        if online is None:
            return
        if online != self._online:
            log.info("%s at %s is %s", self.identity.service, address, "online" if online else "offline")
            if online:
                self.online_at, self.was_online = time.monotonic(), True
            elif self._online:
                self.offline_at = time.monotonic()
            self.traffic.switched(online)
            self._online = online
        for worker in self._workers:
            worker.want(self.registration.may_work and not self._leaving)
        self.traffic.count_outcomes(self.registration.intent.canary)
        self._state()
        instances = MappingProxyType({each.address: each for each in self.registration.instances})
        for mailbox in self._mailboxes:
            mailbox.post(StateEvent(address, online, False, instances))
        self.reporter.changed()

    def _on_goodbye(self, process: str) -> None:
        self.traffic.forget(process)
        self.goodbyes[process] = None
        if len(self.goodbyes) > 10 * MAX_CALLERS:
            del self.goodbyes[next(iter(self.goodbyes))]

    async def _keep_siblings_informed(self) -> None:
        while True:
            await asyncio.sleep(0.25)
            if not self._online:  # the reporter does this too, but only while it can write
                self._state()

    def _state(self) -> tuple[Literal["online", "draining", "drained"], list[str], list[str], list[str]]:
        """The state, what is in flight, the callers, and those that are still calling."""
        # In this order: a request that has just ended is still seen among the calling.
        busy = [] if self._online else self.busy()
        callers, calling = self.traffic.callers()
        drained = self._online is False and not busy and not calling
        self._undrained.set(not drained)
        if drained and self._undrained.true_of_another():
            drained, busy = False, ["another worker process"]
        self._drained_at = (self._drained_at or time.monotonic()) if drained else None
        if self._online:
            return "online", [], callers, []
        return "drained" if drained and self.registration.current else "draining", busy, callers, calling

    def _report(self, mark: int) -> ProviderReport:
        state, busy, callers, calling = self._state()
        calls, errors = self.traffic.outcomes()
        instance = self.identity.instance
        report = ProviderReport(
            app=self.link.app,
            stack=STACK,
            ip=instance.ip,
            port=instance.port,
            cluster=instance.cluster,
            labels={key: value for key, value in instance.labels.items() if len(key + value) <= _MAX_TEXT},
            build=self.identity.build[:_MAX_TEXT],
            mark=mark,
            state=state,
            busy=[name[:_MAX_TEXT] for name in busy[:_MAX_BUSY]],
            callers=callers,
            calling=calling,
            idle=state == "drained" and time.monotonic() - (self._drained_at or 0) >= _IDLE,
            intent_error=self.registration.intent.error,
            starts_offline=not self.identity.enabled,
            never_online=not self.was_online,
            calls=calls,
            errors=errors,
        )
        return fitted(report)


def fitted(report: ProviderReport) -> ProviderReport:
    """Hundreds of long names may not fit in a report. `*` then stands for those left out."""

    def halved(entries: list[str]) -> list[str]:
        return sorted({MORE, *entries[: len(entries) // 2]}) if len(entries) > 1 else entries

    for _ in range(10):
        if len(codec.dumps(report)) <= carrier.PART_SIZE * carrier.MAX_PARTS:
            break
        report = replace(report, callers=halved(report.callers), calling=halved(report.calling))
    return report
