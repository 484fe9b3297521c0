"""Whether a platform may count on this new instance, and stop another in its place."""

import asyncio
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.connection.link import Link
from nacosctl.companion.log import log
from nacosctl.companion.model import Instance, NacosError
from nacosctl.companion.provider.consumer_reports import consumer_reports
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.presence import Presence
from nacosctl.companion.provider.siblings import SharedFact
from nacosctl.protocol.digest import ServedLists
from nacosctl.protocol.reports import ConsumerReport

_POLL = 0.25
_NACOS = ("Nacos",)


class Readiness:
    """Nacos lists it, and its reporting consumers have it. Once it is ready it stays so."""

    def __init__(self, identity: Identity, limit: float) -> None:
        self._identity, self._address = identity, identity.instance.address
        self._due = time.monotonic() + limit
        self._served = ServedLists([self._address])
        self._awaited: Collection[str] = _NACOS if limit else ()
        self._shared = SharedFact("ready", identity.service, self._address)
        self._sibling_is_ready = False

    @property
    def ready(self) -> bool:
        if not self._awaited or time.monotonic() >= self._due:
            return True
        # Any worker may get the probe, also one that a server has just started in place of another.
        self._sibling_is_ready = self._sibling_is_ready or self._shared.true_of_another()
        return self._sibling_is_ready

    async def watch(self, link: Link, presence: Presence) -> None:
        while not self.ready:
            if presence.online is False and presence.current:  # no consumer will have it
                self._awaited = ()
            elif presence.online and link.connection:
                with suppress(NacosError):
                    self.take(presence.instances, await self._reports(link.connection))
            if self._awaited:
                await asyncio.sleep(_POLL)
        self._shared.set(True)
        if self._awaited and not self._sibling_is_ready:
            late = ", ".join(self._awaited)
            log.warning(
                "Ready after readiness_timeout, though these do not have %s yet: %s", self._address, late
            )
        else:
            log.info("%s is ready", self._address)

    def take(self, instances: Collection[Instance], reports: Mapping[str, ConsumerReport]) -> None:
        if not any(each.address == self._address and each.healthy for each in instances):
            self._awaited = _NACOS
            return
        self._served.add((each.address, each.weight) for each in instances)
        self._awaited = sorted(f"{one.app} at {one.host}" for one in reports.values() if self._lacks_it(one))

    def close(self) -> None:
        self._shared.close()

    def _lacks_it(self, report: ConsumerReport) -> bool:
        if not report.stack:  # half written
            return True
        return report.list is not None and not report.watching and not self._served.match(report.list)

    async def _reports(self, connection: Connection) -> Mapping[str, ConsumerReport]:
        try:
            return await consumer_reports(connection, self._identity.group, self._identity.service)
        except NacosError as error:
            if error.denied:
                return {}
            raise
