"""Asking the companions to report, by posting a switch's mark."""

import contextlib
from dataclasses import replace

from nacosctl import clock
from nacosctl.confirm.evidence import signals_of
from nacosctl.errors import NacosFailure
from nacosctl.model.registry import Instance, Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.nacos.probe import one_for_each_node
from nacosctl.protocol import names
from nacosctl.protocol.reports import MARK_KEY

MARK_LIFE = 10  # Nacos drops the mark after 30 s, and a process that starts later must see it too
HEAD_START = 0.2  # how long after the push the reports are given to arrive
PER_COMPANION = 0.001


class MarkPoster:
    def __init__(self, nacos: Nacos, service: Service) -> None:
        self._nacos, self._service = nacos, service
        self._posted = (0, 0.0)

    def announce(self, mark: int, companions: int) -> None:
        posted, when = self._posted
        if mark != posted or clock.monotonic() - when > MARK_LIFE:
            post_mark(self._nacos, self._service, mark)
            self._posted = (mark, clock.monotonic())
            # A report that misses the hastened snapshot waits for the next, so a crowd is not hastened.
            head_start = HEAD_START + companions * PER_COMPANION
            if mark != posted and head_start < 0.5 and self._nacos.product != "r-nacos":  # it has no snapshot
                clock.later(head_start, lambda: _hasten_reports(self._nacos, self._service))


def post_mark(nacos: Nacos, service: Service, mark: int) -> None:
    # An address of its own for each mark, because r-nacos keeps an address's first metadata.
    ip, port = names.report_address(f"{mark % 2**40:010x}00")
    signals, signal = signals_of(service), Instance(ip, port, metadata={MARK_KEY: str(mark)})
    if nacos.is_cluster:
        clock.later(0, lambda: _post_on_each_node(nacos, signals, signal))
    nacos.ask(lambda driver: driver.register(signals, signal))


def _hasten_reports(nacos: Nacos, service: Service) -> None:
    """Nacos shows a change 500 ms after the first one that is waiting. An entry that says nothing starts that
    clock before the reports are written, so they show soon after."""
    reports = names.consumers(service.group, service.name), names.providers(service.group, service.name)
    each(
        lambda name: _post_on_each_node(nacos, Service(names.GROUP, name), Instance("127.0.0.1", 1)), reports
    )


def _post_on_each_node(nacos: Nacos, service: Service, entry: Instance) -> None:
    """An entry reaches the nodes that do not own its address a second later. This only saves time, so it may fail."""

    def post(address: Instance) -> None:
        with contextlib.suppress(NacosFailure):
            nacos.ask_once(lambda driver: driver.register(service, replace(entry, port=address.port)))

    each(post, one_for_each_node(nacos, entry.ip) if nacos.is_cluster else [entry])
