"""Everything that a companion runs in one process."""

import asyncio
import sys
import threading
import time
from collections.abc import Coroutine
from concurrent import futures
from contextlib import suppress
from typing import Any

from nacosctl.companion.connection.link import Link
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.dependency import Dependency
from nacosctl.companion.log import log
from nacosctl.companion.provider import departure
from nacosctl.companion.provider.provider import Provider
from nacosctl.companion.settings import Settings


class Runtime:
    def __init__(self, settings: Settings, app: str, ip: str) -> None:
        gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
        if (gevent and gevent.is_module_patched("threading")) or (
            eventlet and eventlet.is_monkey_patched("thread")
        ):
            raise RuntimeError(
                "The nacosctl companion needs real threads, so it cannot run under gevent or eventlet."
            )
        self.link = Link(settings, app)
        self.ip = ip
        self.provider: Provider | None = None
        self._dependencies: dict[tuple[str, str], Dependency] = {}
        self._lock = threading.Lock()
        self._left = False

    def balancer(self, group: str, service: str) -> Balancer:
        if (group, service) not in self._dependencies:
            with self._lock:
                if (group, service) not in self._dependencies:
                    self._dependencies[group, service] = Dependency(self.link, group, service, self.ip)
        return self._dependencies[group, service].balancer

    def drain(self, limit: float, *, for_callers: bool) -> None:
        if not (provider := self.provider):
            return
        deadline = time.monotonic() + limit

        async def steps() -> None:
            if not self._left:
                self._left = True
                await departure.leave(provider)
            if for_callers:
                await departure.until_let_go(provider)
            await departure.until_finished(provider)

        if not self._run(steps(), deadline - time.monotonic()):
            log.warning("Stopped waiting after %g s; in flight: %s", limit, provider.busy() or "nothing")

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
            future.result(max(limit, 0))
            return True
        future.cancel()
        return False
