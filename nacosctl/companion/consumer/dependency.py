"""Following a service that this process calls, and reporting the list in use."""

import asyncio

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.connection.link import Link
from nacosctl.companion.connection.reporter import STACK, Reporter
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.polling import poll
from nacosctl.companion.model import Instance
from nacosctl.protocol import names
from nacosctl.protocol.reports import ConsumerReport

# A Nacos that has restarted lists nobody until the providers have connected again.
_REFILL = 30.0


class Dependency:
    def __init__(self, link: Link, group: str, service: str, host: str) -> None:
        self._app, self._group, self._service, self._host = link.app, group, service, host
        self._link = link
        self._doubts_empty = False
        self.balancer = Balancer(service, link.process if link.has_grpc() else None)
        self.reporter = Reporter(link, group, service, names.consumers(group, service), self._report)
        if link.has_grpc():
            link.keep(f"follow {service}", self._follow)
        else:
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

    def _report(self, mark: int) -> ConsumerReport:
        summary, busy = self.balancer.state()
        return ConsumerReport(
            app=self._app, stack=STACK, host=self._host, mark=mark, list=summary, weights=True, busy=busy
        )
