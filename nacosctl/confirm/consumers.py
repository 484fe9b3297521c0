"""Who may be calling a service. Whoever was seen once is remembered: vanishing is no proof of anything."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from nacosctl.model.evidence import Evidence, by_instance
from nacosctl.model.registry import Subscriber
from nacosctl.protocol import names
from nacosctl.protocol.reports import LAG, MORE, ConsumerReport, ProviderReport

LAG_1X = 45.0  # a 1.x client that loses the UDP push polls 10 s later
UNLISTED = "unlisted callers"
ADD_THE_COMPANION = "Add the Spring Boot starter, or the Python companion."


@dataclass(frozen=True)
class Consumer:
    id: str
    app: str = ""
    address: str = ""
    stack: str = ""
    lag: float = LAG
    report: ConsumerReport | None = None
    silence: str = ""  # why it cannot confirm; empty if it can
    fix: str = ""  # what would end that
    watching: bool = False  # it subscribes, and has not been seen to call
    vanished: bool = False
    calling: bool = False  # it has not let go of an offline instance

    @property
    def honours_weights(self) -> bool:
        """A watcher sends no call, so none against the weights."""
        return self.watching or bool(self.report and self.report.weights and not self.silence)

    @property
    def at_a_switch(self) -> Literal["confirmed", "watching", "assumed"]:
        """The state that it ends in if all goes well."""
        return "assumed" if self.silence else "watching" if self.watching else "confirmed"

    def __str__(self) -> str:
        return " at ".join(part for part in (self.app, self.address) if part)


def fixes(consumers: Iterable[Consumer]) -> list[str]:
    """Each once, leaving out one that another repeats."""
    texts = dict.fromkeys(consumer.fix for consumer in consumers if consumer.fix)
    return [text for text in texts if not any(text in other for other in texts if other != text)]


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

    def consumers(
        self, witnesses: Collection[str], always_unlisted: bool = False, watchers: Collection[str] = ()
    ) -> list[Consumer]:
        """`witnesses` are the ids of the instances whose callers matter; `watchers` are names or IPs."""
        callers = self._callers()
        listed = [_as_watcher(c, watchers, callers) for c in (*self._reporting(), *self._silent())]
        everyone = listed + self._unlisted_callers(listed)
        if spot := self._blind_spot(listed, witnesses, always_unlisted):
            why, fix = spot
            everyone.append(Consumer(UNLISTED, UNLISTED, lag=self._unlisted_lag, silence=why, fix=fix))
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

    def quiet(self, process: str, mark: int) -> dict[str, int]:
        """By provider that it has called: for how many seconds it has not, as far as that is known."""
        return {
            provider: report.quiet.get(process, 0)
            if report.mark >= mark and provider in self.latest.providers
            else 0
            for provider, report in self._providers.items()
            if process in report.callers or MORE in report.callers
        }

    def _reporting(self) -> list[Consumer]:
        return [
            Consumer(
                process,
                report.app or f"process {process}",
                report.host,
                report.stack,
                report=report,
                silence=""
                if report.list is not None
                else report.why or "its companion cannot vouch for its balancer",
                fix="" if report.list is not None else report.fix or "Its log says why.",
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
            self._lost(caller)
            if names.PROCESS_ID.fullmatch(caller)
            else Consumer(
                caller, address=caller, silence="it has called, and has no companion", fix=ADD_THE_COMPANION
            )
            for caller in sorted(self._callers() - seen)
        ]

    def _lost(self, process: str) -> Consumer:
        """A companion that has called, and has neither a report nor a goodbye."""
        known = (report.names.get(process, "") for report in self._providers.values())
        app, _, address = max(known, key=len).rpartition(" at ")
        return Consumer(
            process,
            app or f"process {process}",
            address,
            silence="it has called, and was then killed or cut off from Nacos",
            fix="If it is dead, it is forgotten 10 minutes after its last call. If not, see its log.",
        )

    def _callers(self) -> set[str]:
        return {caller for report in self._providers.values() for caller in report.callers}

    def _blind_spot(
        self, listed: list[Consumer], witnesses: Collection[str], always: bool
    ) -> tuple[str, str] | None:
        """Why there may be callers that nobody names, and the fix if there is one."""
        latest = self.latest
        if not witnesses or set(witnesses) - self.providers().keys():
            return "the provider has no companion to name its callers", ADD_THE_COMPANION
        if not listed:
            return "nobody subscribes, and Nacos does not list pollers", ""
        if latest.incomplete:
            return latest.incomplete, "With every node up, list them all in --server, or allow --all-nodes."
        if MORE in self._callers():
            return "the provider has more callers than it can name", ""
        if len(latest.companion_connections) > len(latest.consumers.keys() | latest.providers.keys()):
            return "a companion has no readable report", f"Grant its account rw on the group {names.GROUP}."
        return ("--timed-wait is set", "") if always else None


def _as_watcher(consumer: Consumer, named: Collection[str], callers: set[str]) -> Consumer:
    """Its companion's word or the team's makes it a watcher, until a provider has seen it call."""
    report = consumer.report
    may_be = report is None or report.watching
    vouched = not consumer.silence or consumer.app in named or consumer.address in named
    if not may_be or not vouched or consumer.id in callers:
        return consumer
    if consumer.address in callers:
        return replace(
            consumer,
            silence="it was taken for a watcher, but a call that no companion counted came from its host",
            fix="Make that call through a balanced client that has the companion."
            " If it is a probe, name its path in the provider's management paths.",
        )
    return replace(consumer, silence="", fix="", watching=True)


def _subscriber(row: Subscriber) -> Consumer:
    client = re.fullmatch(r"Nacos-(\w+)-Client:v?(\d[\w.-]*)", row.agent)
    return Consumer(
        id=row.connection or f"{row.ip} {row.app} {row.agent}",
        app="" if row.app in ("-", "unknown") else row.app,
        address=row.ip,
        stack=f"{client[1]} {client[2]}" if client else row.agent,
        lag=LAG_1X if client and client[2].startswith("1.") else LAG,
        silence="it has no companion",
        fix=f"{ADD_THE_COMPANION} If it never calls, name it in the setting 'watchers'.",
    )
