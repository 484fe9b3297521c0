"""Following a service that this process calls, and reporting the list in use."""

import asyncio
import gc

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.connection.link import Link
from nacosctl.companion.connection.reporter import STACK, Reporter
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.polling import poll
from nacosctl.companion.model import Instance
from nacosctl.protocol import names
from nacosctl.protocol.reports import MORE, ConsumerReport

# A Nacos that has restarted lists nobody until the providers have connected again.
_REFILL = 30.0
_MAX_ADDRESSES = 100
_AGE_STEP = 10
_SUSPECT_AFTER = 3.0


class Dependency:
    def __init__(self, link: Link, group: str, service: str, host: str, standing_after: float) -> None:
        self._app, self._group, self._service, self._host = link.app, group, service, host
        self._link = link
        self._doubts_empty = False
        self._collected_for: str | None = None
        self.balancer = Balancer(service, link.process if link.has_grpc() else None, standing_after)
        self._last_warm_up = 0
        self.reporter = Reporter(
            link,
            group,
            service,
            names.consumers(group, service),
            self._report,
            on_warm_up=self._warm_up,
            on_offers=self.balancer.previewed.signalled,
        )
        if link.has_grpc():
            link.keep(f"follow {service}", self._follow)
        else:
            self.balancer.previewed.signalled([])
            link.submit(poll(link, group, service, self.balancer))

    async def _follow(self, connection: Connection) -> None:
        self._doubts_empty = self.balancer.loaded.is_set()
        await connection.subscribe(self._group, self._service, self._listed)
        # Only now: a new mark must not be reported with the list of an earlier connection.
        self._link.run(f"report as a consumer of {self._service}", self.reporter.run)
        if self._doubts_empty:
            await asyncio.sleep(_REFILL)
            if self._doubts_empty:
                self._doubts_empty = False
                self._listed([])

    def _listed(self, instances: list[Instance]) -> None:
        if instances or not self._doubts_empty:
            self._doubts_empty = False
            self.balancer.update(instances)
            self.reporter.changed()

    def _warm_up(self, signal: str) -> None:
        self._last_warm_up = self.balancer.warm_up(signal)

    def _report(self, mark: int) -> ConsumerReport:
        summary, busy, streams = self.balancer.usage()
        if summary != self._collected_for and max(busy.values(), default=0) >= _SUSPECT_AFTER:
            # A response that was dropped unclosed is in a cycle, which an idle process may never collect.
            self._collected_for = summary
            gc.collect()
            summary, busy, streams = self.balancer.usage()
        ages = {address: _coarse(age) for address, age in sorted(busy.items())}
        fits = len(busy) <= _MAX_ADDRESSES
        return ConsumerReport(
            app=self._app,
            stack=STACK,
            host=self._host,
            mark=mark,
            list=summary,
            weights=True,
            ramps=True,
            warm_up=self._last_warm_up,
            previews=True,
            routes=self.balancer.previewed.routes(),
            busy=list(ages) if fits else [MORE],
            ages={address: age for address, age in ages.items() if age and fits},
            streams=sorted(streams)[:_MAX_ADDRESSES],
        )


def _coarse(seconds: float) -> int:
    """Each change is a write to Nacos."""
    step = _AGE_STEP if seconds < 60 else 60
    return int(seconds // step * step)
