"""Who may be calling a service. Whoever was seen once is remembered: vanishing is no proof of anything."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from nacosctl.model.evidence import Evidence, by_instance
from nacosctl.model.registry import Subscriber
from nacosctl.protocol import names
from nacosctl.protocol.reports import LAG, MORE, ConsumerReport, ProviderReport

LAG_1X = 45.0  # a 1.x client that loses the UDP push polls 10 s later
UNLISTED = "unlisted callers"


@dataclass(frozen=True)
class Consumer:
    id: str
    app: str = ""
    address: str = ""
    stack: str = ""
    lag: float = LAG
    report: ConsumerReport | None = None
    silence: str = ""  # why it cannot confirm; empty if it can
    vanished: bool = False
    calling: bool = False  # it has not let go of an offline instance

    @property
    def honours_weights(self) -> bool:
        return bool(self.report and self.report.weights and not self.silence)

    def __str__(self) -> str:
        return " at ".join(part for part in (self.app, self.address) if part)


class SeenConsumers:
    def __init__(self, has_grpc: bool) -> None:
        self.goodbyes: set[str] = set()
        self._unlisted_lag = LAG if has_grpc else LAG_1X
        self._reporters: dict[str, ConsumerReport] = {}
        self._providers: dict[str, ProviderReport] = {}
        self._subscribers: dict[Subscriber, None] = {}
        self._companion_connections: set[str] = set()
        self.latest = Evidence()

    def update(self, evidence: Evidence) -> "SeenConsumers":
        self.latest = evidence
        self.goodbyes |= evidence.goodbyes
        self._reporters |= evidence.consumers
        self._providers |= evidence.providers
        self._subscribers |= dict.fromkeys(evidence.subscribers)
        self._companion_connections |= evidence.companion_connections
        return self

    def providers(self) -> dict[str, dict[str, ProviderReport]]:
        """The last report of each process, by instance id."""
        return by_instance(self._providers)

    def consumers(self, witnesses: Collection[str], always_unlisted: bool = False) -> list[Consumer]:
        """`witnesses` are the ids of the instances whose callers matter."""
        listed = [*self._reporting(), *self._silent()]
        everyone = listed + self._unlisted_callers(listed)
        if why := self._blind_spot(listed, witnesses, always_unlisted):
            everyone.append(Consumer(UNLISTED, UNLISTED, lag=self._unlisted_lag, silence=why))
        calling = {
            caller
            for instance, reports in self.providers().items()
            for process, report in reports.items()
            if instance in witnesses and process in self.latest.providers
            for caller in report.calling
        }
        return [
            replace(c, calling=True) if c.id in calling or (c.silence and c.address in calling) else c
            for c in everyone
        ]

    def _reporting(self) -> list[Consumer]:
        return [
            Consumer(
                process,
                report.app or f"process {process}",
                report.host,
                report.stack,
                report=report,
                silence="its companion cannot vouch for its balancer" if report.list is None else "",
                vanished=process not in self.latest.consumers,
            )
            for process, report in sorted(
                self._reporters.items(), key=lambda item: (item[1].app, item[1].host)
            )
            if process not in self.goodbyes
        ]

    def _silent(self) -> list[Consumer]:
        processes = self._reporters.keys() | self._providers.keys() | self.goodbyes
        connected = {(row.ip, row.app, row.agent) for row in self._subscribers if row.connection}

        def speaks(row: Subscriber) -> bool:
            if row.connection:
                return row.connection in self._companion_connections
            named = any(name.rpartition(".")[2] in processes for name in (row.app, row.agent))
            return named or (row.ip, row.app, row.agent) in connected

        return sorted((_subscriber(row) for row in self._subscribers if not speaks(row)), key=str)

    def _unlisted_callers(self, listed: list[Consumer]) -> list[Consumer]:
        seen = {c.id for c in listed} | {c.address for c in listed if c.silence} | self.goodbyes | {MORE}
        return [
            Consumer(caller, f"process {caller}", silence="it has called, but has no report")
            if names.PROCESS_ID.fullmatch(caller)
            else Consumer(caller, address=caller, silence="it has called, and has no companion")
            for caller in sorted(self._callers() - seen)
        ]

    def _callers(self) -> set[str]:
        return {caller for report in self._providers.values() for caller in report.callers}

    def _blind_spot(self, listed: list[Consumer], witnesses: Collection[str], always: bool) -> str:
        latest = self.latest
        if not witnesses or set(witnesses) - self.providers().keys():
            return "the provider has no companion to name its callers"
        if not listed:
            return "nobody subscribes, and Nacos does not list pollers"
        if MORE in self._callers():
            return "the provider has more callers than it can name"
        if len(latest.companion_connections) > len(latest.consumers.keys() | latest.providers.keys()):
            return "a companion has no readable report"
        return "--timed-wait is set" if always else ""


def _subscriber(row: Subscriber) -> Consumer:
    client = re.fullmatch(r"Nacos-(\w+)-Client:v?(\d[\w.-]*)", row.agent)
    return Consumer(
        id=row.connection or f"{row.ip} {row.app} {row.agent}",
        app="" if row.app in ("-", "unknown") else row.app,
        address=row.ip,
        stack=f"{client[1]} {client[2]}" if client else row.agent,
        lag=LAG_1X if client and client[2].startswith("1.") else LAG,
        silence="it has no companion",
    )
