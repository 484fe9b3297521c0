"""Everything that a companion runs in one process."""

import asyncio
import sys
import threading
from collections.abc import Coroutine
from concurrent import futures
from contextlib import suppress
from typing import Any

from nacosctl.companion.connection.client import check_sdk
from nacosctl.companion.connection.link import Link
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.dependency import Dependency
from nacosctl.companion.log import log
from nacosctl.companion.provider.provider import Provider
from nacosctl.companion.provider.shutdown_wait import ShutdownWait
from nacosctl.companion.settings import Settings

_SHORTEST_WAIT = 0.1  # enough to stop work and to ask to be deregistered


class Runtime:
    def __init__(self, settings: Settings, app: str, ip: str, standing_after: float) -> None:
        gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
        if (gevent and gevent.is_module_patched("threading")) or (
            eventlet and eventlet.is_monkey_patched("thread")
        ):
            raise RuntimeError(
                "The nacosctl companion needs real threads, so it cannot run under gevent or eventlet."
            )
        check_sdk()
        self.link = Link(settings, app)
        self.ip = ip
        self.provider: Provider | None = None
        self._dependencies: dict[tuple[str, str], Dependency] = {}
        self._lock = threading.Lock()
        self._standing_after = standing_after
        self._wait: ShutdownWait | None = None
        self._out_of_time = False

    def balancer(self, group: str, service: str) -> Balancer:
        if (group, service) not in self._dependencies:
            with self._lock:
                if (group, service) not in self._dependencies:
                    self._dependencies[group, service] = Dependency(
                        self.link, group, service, self.ip, self._standing_after
                    )
        return self._dependencies[group, service].balancer

    def drain(self, limit: float, *, for_callers: bool, for_all_callers: bool = True) -> None:
        """Once a wait has run out there is no other, so that all of a shutdown fits in its grace period."""
        if not self.provider or self._out_of_time:
            return
        with self._lock:
            wait = self._wait = self._wait or ShutdownWait(self.provider, for_all_callers)
        if for_callers:
            log.info("Waiting up to %g s for callers to let go and for work to finish", limit)
        if not self._run(wait.run(for_callers), limit):
            self._out_of_time = True
            wait.log_cut_short()

    def close(self) -> None:
        self._run(self._say_goodbye(), 3)
        self.link.close()
        if self.provider:
            self.provider.close()

    async def _say_goodbye(self) -> None:
        dependencies = list(self._dependencies.values())
        unfinished = any(each.balancer.in_flight for each in dependencies) or (
            self.provider and self.provider.busy()
        )
        if (connection := self.link.connection) and not unfinished:
            roles: list[Dependency | Provider] = [*dependencies, *([self.provider] if self.provider else [])]
            await asyncio.gather(
                *(role.reporter.say_goodbye(connection) for role in roles), return_exceptions=True
            )

    def _run(self, job: Coroutine[Any, Any, None], limit: float) -> bool:
        future = self.link.submit(job)
        with suppress(futures.TimeoutError, futures.CancelledError):
            future.result(max(limit, _SHORTEST_WAIT))
            return True
        future.cancel()
        return False
