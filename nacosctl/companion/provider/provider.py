"""This process as an instance of a service: its state, its work and its report."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from types import MappingProxyType
from typing import Literal

from nacosctl.companion.connection.link import Link
from nacosctl.companion.connection.reporter import STACK, Reporter
from nacosctl.companion.log import log
from nacosctl.companion.model import StateEvent
from nacosctl.companion.preview.own_preview import OwnPreview
from nacosctl.companion.provider.callbacks import Callbacks
from nacosctl.companion.provider.caller_names import CallerNames
from nacosctl.companion.provider.callers import MAX_CALLERS
from nacosctl.companion.provider.events import Listener, Mailbox
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.presence import Presence
from nacosctl.companion.provider.readiness import Readiness
from nacosctl.companion.provider.requests import Requests
from nacosctl.companion.provider.siblings import SharedFact
from nacosctl.companion.provider.work import InstantWorker, Work, Worker
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.reports import MORE, ProviderReport

_IDLE = 60.0
_MAX_NAMES = 20
_MAX_TEXT = 100


class Provider:
    """Once built, it belongs to the link's thread."""

    def __init__(
        self,
        link: Link,
        identity: Identity,
        requests: Requests,
        preview: OwnPreview,
        not_held: Callable[[], Iterable[str]],
        readiness_timeout: float,
    ) -> None:
        group, service, instance = identity.group, identity.service, identity.instance
        self.link, self.identity, self.requests, self._not_held = link, identity, requests, not_held
        self.reporter = Reporter(
            link, group, service, names.providers(group, service), self._report, self._on_goodbye
        )
        self.presence = Presence(link, identity, self.reporter.is_rnacos, self._changed)
        self.readiness = Readiness(identity, readiness_timeout)
        self.preview = preview
        preview.registered_as(identity)
        self.caller_names = CallerNames(group, service, requests.callers)
        self.staying = SharedFact("staying", service, instance.address)
        self.offline_at = self.online_at = time.monotonic()
        self.goodbyes: dict[str, None] = {}
        self._undrained = SharedFact("undrained", service, instance.address)
        self._callbacks = Callbacks()
        self._workers: list[Worker | InstantWorker] = []
        self._mailboxes: list[Mailbox] = []
        self._online: bool | None = None
        self._leaving = self._shares_work = self.was_online = False
        self._drained_at: float | None = None
        requests.callers.address, requests.callers.on_news = instance.address, self.reporter.changed
        requests.callers.switched(online=False)
        self.staying.set(True)
        self._undrained.set(True)

    def start(self) -> None:
        self.link.keep(f"register with {self.identity.service}", self.presence.run)
        self.link.keep(f"report as an instance of {self.identity.service}", self.reporter.run)
        self.link.keep("learn the names of callers", self.caller_names.run)
        self.link.keep("offer this instance for a preview", self.preview.offer)
        self.link.submit(self.presence.outlast_outage())
        self.link.submit(self.readiness.watch(self.link, self.presence))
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
        return sorted(self.requests.busy().union(*(worker.busy() for worker in self._workers)))

    def close(self) -> None:
        self.requests.callers.on_news = lambda: None
        self.presence.kept_switch.close()
        self.readiness.close()
        parts: list[Worker | InstantWorker | Mailbox | SharedFact] = [
            *self._workers,
            *self._mailboxes,
            self.staying,
            self._undrained,
        ]
        for each in parts:
            each.close()

    def _changed(self) -> None:
        online, address = self.presence.online, self.identity.instance.address
        self.preview.follow(self.presence.intent.last, self._leaving)
        if online is None:
            return
        if online != self._online:
            log.info("%s at %s is %s", self.identity.service, address, "online" if online else "offline")
            if online:
                self.online_at, self.was_online = time.monotonic(), True
            elif self._online:
                self.offline_at = time.monotonic()
            self.requests.callers.switched(online)
            self.presence.kept_switch.switched(online)
            self._online = online
        self._shares_work = self.presence.may_share_work and not self._leaving
        for worker in self._workers:
            worker.want(self._shares_work if worker.work.shared else online and not self._leaving)
        self.requests.outcomes.count(self.presence.intent.any_canary)
        self._state()
        instances = MappingProxyType({each.address: each for each in self.presence.instances})
        for mailbox in self._mailboxes:
            mailbox.post(StateEvent(address, online, False, instances))
        self.reporter.changed()

    def _on_goodbye(self, process: str) -> None:
        self.requests.callers.forget(process)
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
        callers, calling = self.requests.callers.recent()
        drained = self._online is False and not busy and not calling
        self._undrained.set(not drained)
        if drained and self._undrained.true_of_another():
            drained, busy = False, ["another worker process"]
        self._drained_at = (self._drained_at or time.monotonic()) if drained else None
        if self._online:
            return "online", [], callers, []
        return "drained" if drained and self.presence.current else "draining", busy, callers, calling

    def _report(self, mark: int) -> ProviderReport:
        state, busy, callers, calling = self._state()
        unstarted = {name: why for worker in self._workers for name, why in worker.unstarted().items()}
        own_work = {worker.work.name for worker in self._workers}
        instance = self.identity.instance
        report = ProviderReport(
            app=self.link.app,
            stack=STACK,
            ip=instance.ip,
            port=instance.port,
            cluster=instance.cluster,
            labels={key: value for key, value in instance.labels.items() if len(key + value) <= _MAX_TEXT},
            build=self.identity.build,
            mark=mark,
            state=state,
            busy=_listed(busy),
            callers=callers,
            calling=calling,
            idle=state == "drained" and time.monotonic() - (self._drained_at or 0) >= _IDLE,
            intent_error=self.presence.intent.error,
            starts_offline=not self.identity.enabled,
            never_online=not self.was_online,
            names=self.caller_names.names(),
            quiet=self.requests.callers.quiet(mark),
            streams=0 if self._online else self.requests.standing_streams(),
            not_held=_listed(set(self._not_held()) - own_work),
            reports_work=True,
            shared_work=self._shares_work,
            starting=_listed(name for name, why in unstarted.items() if not why),
            failed=_listed(f"{name}: {why}" for name, why in unstarted.items() if why),
            previews=self.identity.fixed_port,
            preview=self.preview.id,
            tagged_calls=self.preview.tagged_calls(),
            **self.requests.outcomes.counts()._asdict(),
        )
        return fitted(report)


def _listed(entries: Iterable[str]) -> list[str]:
    return [entry[:_MAX_TEXT] for entry in sorted(entries)[:_MAX_NAMES]]


def fitted(report: ProviderReport) -> ProviderReport:
    """Hundreds of long names may not fit in a report. `*` then stands for those left out."""

    def halved(entries: list[str]) -> list[str]:
        return sorted({MORE, *entries[: len(entries) // 2]}) if len(entries) > 1 else entries

    for _ in range(11):
        if len(codec.dumps(report)) <= carrier.PART_SIZE * carrier.MAX_PARTS:
            break
        if report.names or report.quiet:
            report = replace(report, names={}, quiet={})
        else:
            report = replace(report, callers=halved(report.callers), calling=halved(report.calling))
    return report
