"""Reading what Nacos knows of a service's consumers and companions."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

from nacosctl import clock
from nacosctl.confirm.subscribers import read_subscribers
from nacosctl.errors import Denied
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import SNAPSHOT_LAG, Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.reports import GOODBYE_KEY, ConsumerReport, ProviderReport

R = TypeVar("R", ConsumerReport, ProviderReport)

HIGHEST_MARK = 2**52  # the next mark is above every reported one, and must stay a safe JSON number
SPREADING = 3.0  # within which a report reaches every node of a cluster


def read_reports(nacos: Nacos, service: Service) -> Evidence:
    evidence = Evidence()
    each(lambda read: read(), _report_reads(nacos, service, evidence))
    return evidence


def read_evidence(nacos: Nacos, service: Service) -> Evidence:
    evidence = Evidence()
    signals = signals_of(service)

    def subscribers() -> None:
        evidence.subscribers, evidence.incomplete = read_subscribers(nacos, service)

    def companions() -> None:
        per_node = nacos.ask_all(lambda driver: driver.connections(signals))
        evidence.companion_connections = {row.connection for rows in per_node.values() for row in rows}

    def goodbyes() -> None:
        rows = nacos.ask(lambda driver: driver.notices(signals))
        evidence.goodbyes = {row.metadata[GOODBYE_KEY] for row in rows if GOODBYE_KEY in row.metadata}

    each(lambda read: read(), [subscribers, *_report_reads(nacos, service, evidence)])
    if evidence.marks:
        with contextlib.suppress(Denied):  # then every subscriber counts as silent
            each(lambda read: read(), [companions, goodbyes])
    if nacos.is_cluster and not evidence.incomplete and _lacks_a_companion(evidence):
        # Nacos silently leaves out a node that answers it with an error.
        evidence.incomplete = "Nacos's list of subscribers lacks a companion, so it may lack others"
    return evidence


def _lacks_a_companion(evidence: Evidence) -> bool:
    processes = evidence.consumers.keys() | evidence.providers.keys() | evidence.goodbyes
    rows = [
        processes & {row.app.rpartition(".")[2], row.agent.rpartition(".")[2]} for row in evidence.subscribers
    ]
    subscribed = {process for process, report in evidence.consumers.items() if report.list is not None}
    # A row that names no process may be any of them.
    return len(subscribed.difference(evidence.goodbyes, *rows)) > rows.count(set())


def signals_of(service: Service) -> Service:
    return Service(names.GROUP, names.signals(service.group, service.name))


def _report_reads(nacos: Nacos, service: Service, evidence: Evidence) -> list[Callable[[], Any]]:
    def read(into: dict[str, R], kind: type[R], name: str) -> None:
        try:
            into.update(_read(nacos, kind, name, evidence.notes))
        except Denied as error:
            evidence.notes.add(f"Companions cannot be heard: {error.message}")

    if not nacos.has_grpc:
        return []
    return [
        lambda: read(evidence.consumers, ConsumerReport, names.consumers(service.group, service.name)),
        lambda: read(evidence.providers, ProviderReport, names.providers(service.group, service.name)),
    ]


def _read(nacos: Nacos, kind: type[R], name: str, notes: set[str]) -> dict[str, R]:
    patience = clock.monotonic() + 2 * SNAPSHOT_LAG
    # Each part has its own snapshot, so a report that is being rewritten is torn for a moment.
    while None in (texts := _texts(nacos, name, notes)).values() and clock.monotonic() < patience:
        clock.sleep(0.05)
    reports = {}
    for process, text in texts.items():
        try:
            reports[process] = codec.loads(kind, text or "")
            if not 0 <= reports[process].mark <= HIGHEST_MARK:
                raise ValueError("its mark is out of range")
        except ValueError as error:
            reports.pop(process, None)
            notes.add(f"Ignored the report of process {process}: {error if text else 'a part is missing'}.")
    return reports


def _texts(nacos: Nacos, name: str, notes: set[str]) -> dict[str, str | None]:
    def parts(number: int) -> list[carrier.Part]:
        service = Service(names.GROUP, names.part(name, number))
        per_node = nacos.ask_all(lambda driver: driver.notices(service))
        rows = ((row.cluster, row.metadata) for rows in per_node.values() for row in rows)
        found, any_bad = carrier.numbered(number, rows)
        if any_bad:
            notes.add(f"Ignored an entry of {name} that is not a version 1 report.")
        return _with_recent(nacos, service, found) if nacos.is_cluster else found

    firsts = parts(1)
    later = [part for found in each(parts, carrier.later_numbers(firsts)) for part in found]
    return carrier.assemble(firsts + later)


def _with_recent(nacos: Nacos, service: Service, found: list[carrier.Part]) -> list[carrier.Part]:
    """A report shows on its own node first. A balancer's next answer may be older, and must not take it back."""
    now, earlier = clock.monotonic(), nacos.report_parts.get(service, {})
    seen = {part: when for part, when in earlier.items() if now - when < SPREADING} | dict.fromkeys(
        found, now
    )
    nacos.report_parts[service] = seen
    running = {part.process for part in found}
    return [part for part in seen if part.process in running]
