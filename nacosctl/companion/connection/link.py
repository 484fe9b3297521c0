"""This process's link to Nacos: a thread that keeps one connection up and runs each role on it."""

import asyncio
import itertools
import os
import random
import re
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.connection.login import Login
from nacosctl.companion.log import FailureLog, log
from nacosctl.companion.model import NacosError
from nacosctl.companion.settings import Settings
from nacosctl.protocol import names

T = TypeVar("T")
Duty = Callable[[Connection], Awaitable[None]]


class Link:
    _first_pid: int | None = None

    def __init__(self, settings: Settings, app: str) -> None:
        Link._first_pid = Link._first_pid or os.getpid()
        self.settings, self.app = settings, app
        self.process = names.new_process_id()
        self.login = Login(settings)
        self.connection: Connection | None = None
        self._attempts_failed = 0
        self._duties: list[tuple[str, Duty]] = []
        self._on_duty: list[asyncio.Task[None]] = []
        self._loop = background_loop("nacosctl-companion")
        self._tasks: set[Future[Any]] = set()
        if self.has_grpc():
            self.submit(self._stay_connected())

    @staticmethod
    def has_grpc() -> bool:
        """False in a process that was forked after gRPC had started: it does not survive that."""
        return Link._first_pid in (None, os.getpid())

    @property
    def unreachable(self) -> bool:
        """Whether there is no connection, and every node has been tried."""
        return self.connection is None and self._attempts_failed >= len(self.settings.nodes)

    def submit(self, job: Coroutine[Any, Any, T]) -> "Future[T]":
        # Not in the context of the request that happens to start it, which may hold a preview tag.
        future = Context().run(asyncio.run_coroutine_threadsafe, job, self._loop)
        self._tasks.add(future)
        future.add_done_callback(self._tasks.discard)
        return future

    def soon(self, action: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(action, context=Context())

    def keep(self, what: str, duty: Duty) -> None:
        """Run `duty` on this connection and each later one, and again whenever it fails."""

        def add() -> None:
            self._duties.append((what, duty))
            self.run(what, duty)

        self.soon(add)

    def run(self, what: str, duty: Duty) -> None:
        """Like `keep`, for this connection only. Call it on the link's thread."""
        if self.connection:
            self._on_duty.append(asyncio.create_task(_retried(FailureLog(what), duty, self.connection)))

    def close(self) -> None:
        async def end() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        self.submit(end()).result()
        self.soon(self._loop.stop)

    async def _stay_connected(self) -> None:
        nodes = random.sample(self.settings.nodes, len(self.settings.nodes))
        name = f"{re.sub(r'[^A-Za-z0-9_.-]', '_', self.app)[:60]}.{self.process}"
        failures, pause = FailureLog("reach Nacos"), 0.0
        for node in itertools.cycle(nodes):
            connection = Connection(self.settings, node, self.login, name)
            try:
                await connection.open()
                log.info("Connected to Nacos at %s as %s", node.host, name)
                failures.cleared()
                pause = 0.0
                await self._serve(connection)
            except Exception as error:
                self._attempts_failed += 1
                failures.failed(error)
            finally:
                await connection.close()
            pause = min(pause + 0.2, 2.0)
            await asyncio.sleep(random.uniform(pause / 2, pause))

    async def _serve(self, connection: Connection) -> None:
        self.connection, self._on_duty = connection, []
        for what, duty in self._duties:
            self.run(what, duty)
        try:
            await connection.until_lost()
            raise NacosError("the connection is lost")
        finally:
            self.connection = None
            for task in self._on_duty:
                task.cancel()
            await asyncio.gather(*self._on_duty, return_exceptions=True)


async def _retried(failures: FailureLog, duty: Duty, connection: Connection) -> None:
    for attempt in itertools.count():
        try:
            await duty(connection)
        except Exception as error:
            log.debug("A duty failed", exc_info=True)
            if not connection.lost:
                failures.failed(error)
            await asyncio.sleep(min(0.2 * (attempt + 1), 5))
        else:
            failures.cleared()
            return


def background_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop
