"""One report about one service, and that service's signals."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from nacosctl.companion.connection.client import Connection, happened
from nacosctl.companion.connection.link import Link
from nacosctl.companion.model import Instance
from nacosctl.protocol import carrier, codec, names, preview, warm_up
from nacosctl.protocol.reports import GOODBYE_KEY, MARK_KEY, ConsumerReport, ProviderReport

STACK = "python"
_SPACING = 0.05
_GOODBYE_WAIT = 2.0
# A cluster's other nodes get a change a second later, and never if its connection has closed by then.
_CLUSTER_WAIT = 2.5


class Reporter:
    """`compose` gets the mark and returns the report. Pushes arrive on the same thread, so none comes between."""

    def __init__(
        self,
        link: Link,
        group: str,
        service: str,
        report_service: str,
        compose: Callable[[int], ConsumerReport | ProviderReport],
        on_goodbye: Callable[[str], None] = lambda process: None,
        on_warm_up: Callable[[str], None] = lambda signal: None,
        on_offers: Callable[[list[str]], None] = lambda offers: None,
    ) -> None:
        self._link, self._service = link, report_service
        self._signals = names.signals(group, service)
        self._compose, self._on_goodbye, self._on_warm_up = compose, on_goodbye, on_warm_up
        self._on_offers = on_offers
        self._here = Instance(*names.report_address(link.process))
        self._mark = self._sequence = 0
        self._changed, self._goodbye_seen = asyncio.Event(), asyncio.Event()

    def changed(self) -> None:
        if not self._changed.is_set():
            self._link.soon(self._changed.set)

    async def run(self, connection: Connection) -> None:
        written = ""
        while True:
            self._changed.clear()
            report = self._compose(self._mark)
            if (text := codec.dumps(report)) != written:
                await self._write(connection, text)
                if not written:
                    await connection.subscribe(names.GROUP, self._signals, self._signalled)
                written = text
            await asyncio.sleep(_SPACING)
            if not report.busy:  # nothing announces that a call, a stream or a job has ended
                watchful = isinstance(report, ProviderReport) or report.streams
                await happened(self._changed, 0.25 if watchful else 60)

    async def is_rnacos(self, connection: Connection) -> bool:
        return await connection.is_rnacos(self._service, self._here)

    async def say_goodbye(self, connection: Connection) -> None:
        goodbye = replace(self._here, labels={GOODBYE_KEY: self._link.process})
        await connection.register(names.GROUP, self._signals, goodbye)
        said_at = time.monotonic()
        await happened(self._goodbye_seen, _GOODBYE_WAIT)
        if not await connection.is_standalone():
            await asyncio.sleep(said_at + _CLUSTER_WAIT - time.monotonic())

    def _signalled(self, signals: list[Instance]) -> None:
        self._on_offers(
            [str(signal.labels[preview.KEY]) for signal in signals if preview.KEY in signal.labels]
        )
        for signal in signals:
            self._mark = max(self._mark, _mark(signal.labels))
            if text := signal.labels.get(warm_up.KEY):
                self._on_warm_up(str(text))
            if process := signal.labels.get(GOODBYE_KEY):
                self._on_goodbye(process)
                if process == self._link.process:
                    self._goodbye_seen.set()
        self._changed.set()

    async def _write(self, connection: Connection, text: str) -> None:
        rnacos = await self.is_rnacos(connection)
        self._sequence += 1
        lines = carrier.split(self._link.process, self._sequence, text)
        for number, line in reversed(list(enumerate(lines, 1))):
            if rnacos:
                part = replace(self._here, cluster=line.encode().hex())
            else:
                part = replace(self._here, labels={carrier.METADATA_KEY: line})
            await connection.register(names.GROUP, names.part(self._service, number), part)


def _mark(labels: Mapping[str, str]) -> int:
    text = str(labels.get(MARK_KEY, ""))
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 16 and int(text) < 2**53 else 0
