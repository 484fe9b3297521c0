"""Learning callers' names while they report, so that one that is killed can still be named."""

import asyncio
from collections import Counter

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.provider.callers import Callers
from nacosctl.companion.provider.consumer_reports import consumer_reports, name_in

_PERIOD = 1.0
_TRIES = 5


class CallerNames:
    def __init__(self, group: str, service: str, callers: Callers) -> None:
        self._group, self._service, self._callers = group, service, callers
        self._names: dict[str, str] = {}
        self._tries: Counter[str] = Counter()

    def names(self) -> dict[str, str]:
        """By process id. Until its report has been read, a caller goes by its address."""
        return {process: self._names.get(process, peer) for process, peer in self._callers.peers().items()}

    async def run(self, connection: Connection) -> None:
        while True:
            await asyncio.sleep(_PERIOD)
            callers = self._callers.peers()
            self._names = {process: name for process, name in self._names.items() if process in callers}
            self._tries = Counter({each: self._tries[each] + 1 for each in callers.keys() - self._names})
            if any(tries <= _TRIES for tries in self._tries.values()):
                reports = await consumer_reports(connection, self._group, self._service)
                for process in callers.keys() & reports.keys():
                    if name := name_in(reports[process]):
                        self._names[process] = name
