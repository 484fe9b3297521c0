"""Leaving the registry, and waiting until it is safe to stop answering."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from nacosctl.companion.log import log
from nacosctl.companion.model import Instance, NacosError
from nacosctl.companion.provider.consumer_reports import consumer_reports, name_in
from nacosctl.companion.provider.provider import Provider
from nacosctl.protocol.digest import ServedLists
from nacosctl.protocol.names import PROCESS_ID
from nacosctl.protocol.reports import LAG, MORE, ConsumerReport

_DELISTING = 3.0
_REPORT_LAG = 2.0  # a report read sooner after going online may be from before it
_LOG_EVERY = 5.0


class Holders:
    """Who may still have this instance in a list."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._served = ServedLists([address])
        self.reporters: dict[str, str] = {}  # the name of each, by process id
        self._let_go: set[str] = set()

    def served(self, instances: Collection[Instance]) -> None:
        if all(each.address != self._address for each in instances):
            self._served.add((each.address, each.weight) for each in instances)

    def heard(self, reports: dict[str, ConsumerReport]) -> None:
        # One that vanishes may be calling from its cache. One that only watches counts once it has called.
        for process, report in reports.items():
            if not report.watching:
                self.reporters[process] = name_in(report) or self.reporters.get(process, "")
            if self._served.match(report.list or "") and not {self._address, MORE} & set(report.busy):
                self._let_go.add(process)
            else:
                self._let_go.discard(process)

    def remaining(self, callers: Iterable[str], goodbyes: Iterable[str]) -> set[str]:
        return {*self.reporters, *callers}.difference(self._let_go, goodbyes)


class ShutdownWait:
    def __init__(self, provider: Provider, for_all_callers: bool) -> None:
        self._provider, self._for_all_callers = provider, for_all_callers
        self._holders = Holders(provider.identity.instance.address)
        self._left = False
        self._callers: set[str] = set()
        self._logged, self._logged_at = "", -_LOG_EVERY

    async def run(self, for_callers: bool) -> None:
        provider = self._provider
        if not self._left:
            self._left = True
            provider.stop_work()
            with suppress(NacosError):
                await provider.presence.leave(provider.link.connection)
        if for_callers:
            await self._until_let_go()
        self._callers = set()
        while provider.busy():
            self._log_progress()
            await asyncio.sleep(0.02)

    def log_cut_short(self) -> None:
        advice = (
            "A caller with no companion needs up to 40 s. Give it one, or raise shutdown_limit to 45 "
            "and the time allowed for stopping to 60 s"
            if not all(map(PROCESS_ID.fullmatch, self._callers))
            else "To wait longer, raise shutdown_limit and the time allowed for stopping"
        )
        log.warning(
            "Shutting down, though still waiting for %s. %s (terminationGracePeriodSeconds on Kubernetes, "
            "and gunicorn's --graceful-timeout)",
            self._awaited() or "Nacos",
            advice,
        )

    async def _until_let_go(self) -> None:
        provider, presence = self._provider, self._provider.presence
        patience = time.monotonic() + _DELISTING
        while presence.online and presence.current and time.monotonic() < patience:
            await asyncio.sleep(0.02)
        if presence.online and provider.staying.true_of_another():
            return  # the server is replacing this worker, and the address goes on serving
        presence.assume(online=False)
        while provider.was_online:  # else nobody has found it through Nacos
            heard = await self._read_reports()
            callers = self._worth_waiting_for(provider.requests.callers.may_hold_a_list())
            calling = self._worth_waiting_for(provider.requests.callers.recent()[1])
            unconfirmed = self._holders.remaining(callers, provider.goodbyes)
            lagging = time.monotonic() < provider.offline_at + LAG
            self._callers = unconfirmed.union(calling) if lagging else set(calling)
            if provider.staying.true_of_another():
                return
            if heard and not self._callers:
                log.info("All callers have let go%s", f" ({len(unconfirmed)} assumed)" if unconfirmed else "")
                return
            self._log_progress()
            await asyncio.sleep(0.1 if time.monotonic() < patience else 0.5)

    def _worth_waiting_for(self, callers: list[str]) -> list[str]:
        return [caller for caller in callers if self._for_all_callers or PROCESS_ID.fullmatch(caller)]

    async def _read_reports(self) -> bool:
        """False while it is too early to trust them."""
        provider = self._provider
        if time.monotonic() < provider.online_at + _REPORT_LAG:
            return False
        if connection := provider.link.connection:
            self._holders.served(provider.presence.instances)
            with suppress(NacosError):
                identity = provider.identity
                self._holders.heard(await consumer_reports(connection, identity.group, identity.service))
        return True

    def _awaited(self) -> str:
        names = self._provider.caller_names.names()
        callers = sorted(
            self._holders.reporters.get(caller) or names.get(caller) or caller for caller in self._callers
        )
        return ", ".join([*callers[:20], *self._provider.busy()[:20]])

    def _log_progress(self) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY and (awaited := self._awaited()):
            if awaited != self._logged:
                log.info("Waiting for %s", awaited)
            self._logged, self._logged_at = awaited, time.monotonic()
