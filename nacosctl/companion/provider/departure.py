"""Leaving the registry, and waiting until it is safe to stop answering."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.log import log
from nacosctl.companion.model import Instance, NacosError
from nacosctl.companion.provider.provider import Provider
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.digest import ServedLists
from nacosctl.protocol.reports import LAG, MORE, ConsumerReport

_DELISTING = 3.0
_REPORT_LAG = 2.0  # a report read sooner after going online may be from before it


class Holders:
    """Who may still have this instance in a list."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._served = ServedLists([address])
        self._reporters: set[str] = set()
        self._let_go: set[str] = set()

    def served(self, instances: Collection[Instance]) -> None:
        if all(each.address != self._address for each in instances):
            self._served.add((each.address, each.weight) for each in instances)

    def heard(self, reports: dict[str, ConsumerReport]) -> None:
        self._reporters |= reports.keys()  # one that vanishes may be calling from its cache
        for process, report in reports.items():
            if self._served.match(report.list or "") and not {self._address, MORE} & set(report.busy):
                self._let_go.add(process)
            else:
                self._let_go.discard(process)

    def remaining(self, callers: Iterable[str], goodbyes: Iterable[str]) -> set[str]:
        return self._reporters.union(callers).difference(self._let_go, goodbyes)


async def leave(provider: Provider) -> None:
    provider.stop_work()
    with suppress(NacosError):
        await provider.registration.leave(provider.link.connection)


async def until_let_go(provider: Provider) -> None:
    registration = provider.registration
    patience = time.monotonic() + _DELISTING
    while registration.online and registration.current and time.monotonic() < patience:
        await asyncio.sleep(0.02)
    if registration.online and provider.staying.true_of_another():
        return  # the server is replacing this worker, and the address goes on serving
    registration.assume_offline()
    holders, told = Holders(provider.identity.instance.address), False
    while True:
        heard = await _hear(provider, holders)
        callers, calling = provider.traffic.callers()
        unconfirmed = holders.remaining(callers, provider.goodbyes)
        waiting = unconfirmed.union(calling) if time.monotonic() < provider.offline_at + LAG else set(calling)
        if provider.staying.true_of_another():
            return
        if heard and not waiting:
            log.info("Callers have let go: %s", f"{len(unconfirmed)} assumed" if unconfirmed else "confirmed")
            return
        if not told and time.monotonic() > patience:
            log.info("Still answering, for callers that have not let go: %s", ", ".join(sorted(waiting)[:20]))
            told = True
        await asyncio.sleep(0.1 if time.monotonic() < patience else 0.5)


async def until_finished(provider: Provider) -> None:
    while provider.busy():
        await asyncio.sleep(0.02)


async def _hear(provider: Provider, holders: Holders) -> bool:
    """False while it is too early to trust the reports."""
    if not provider.was_online:
        return True
    if time.monotonic() < provider.online_at + _REPORT_LAG:
        return False
    if connection := provider.link.connection:
        group, service = provider.identity.group, provider.identity.service
        holders.served(provider.registration.instances)
        with suppress(NacosError):
            holders.heard(await _reports(connection, names.consumers(group, service)))
    return True


async def _reports(connection: Connection, report_service: str) -> dict[str, ConsumerReport]:
    async def parts(number: int) -> list[carrier.Part]:
        rows = await connection.query(names.GROUP, names.part(report_service, number))
        return carrier.numbered(number, ((row.cluster, row.labels) for row in rows))[0]

    firsts = await parts(1)
    later = [part for number in carrier.later_numbers(firsts) for part in await parts(number)]
    return {process: _parsed(text) for process, text in carrier.assemble(firsts + later).items()}


def _parsed(text: str | None) -> ConsumerReport:
    try:
        return codec.loads(ConsumerReport, text or "")
    except ValueError:
        return ConsumerReport()  # vouches for nothing
