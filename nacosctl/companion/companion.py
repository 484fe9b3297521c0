"""The companion's public face."""

import asyncio
import atexit
import os
import socket
import sys
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import httpx

from nacosctl.companion import integrations, settings
from nacosctl.companion.consumer.balancer import Balancer, Call
from nacosctl.companion.consumer.transports import AsyncTransport, Transport
from nacosctl.companion.integrations.owners import OWNERS, Owner
from nacosctl.companion.log import log
from nacosctl.companion.model import Instance, NoInstance
from nacosctl.companion.preview.middleware import AsgiPreviews, WsgiPreviews
from nacosctl.companion.preview.own_preview import OwnPreview
from nacosctl.companion.preview.tag import Tag
from nacosctl.companion.provider import gunicorn
from nacosctl.companion.provider.build import running_build
from nacosctl.companion.provider.events import Listener
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.middleware import (
    AsgiApp,
    AsgiMiddleware,
    Management,
    WsgiApp,
    WsgiMiddleware,
)
from nacosctl.companion.provider.provider import Provider
from nacosctl.companion.provider.requests import Requests, mark_failed
from nacosctl.companion.provider.work import Work
from nacosctl.companion.runtime import Runtime
from nacosctl.companion.sigterm import Sigterm
from nacosctl.companion.streams import STANDING_AFTER

L = TypeVar("L", bound=Listener)

_MAX_BUILD = 100
_LAST_CHANCE = 5.0  # for work to finish once the server has closed

_inherited: list[object] = []  # never freed in a forked child, where that could close the parent's connection


class Companion:
    """Makes a process follow nacosctl's switches, and report that it has. See docs/python.md.

    With a `service` the process registers as an instance of it; without, it only calls others.
    Creating one opens nothing, so it is safe at import time and before a fork.
    """

    _runtime: Runtime | None
    _started: bool

    def __init__(
        self,
        service: str | None = None,
        *,
        version: str | None = None,
        port: int | None = None,
        ip: str | None = None,
        enabled: bool = True,
        weight: float = 1.0,
        cluster: str = "DEFAULT",
        labels: Mapping[str, str] | None = None,
        build: str = "",
        app: str = "",
        always_on: Collection[str] = (),
        management_paths: Collection[str] = (),
        shutdown_limit: float = 20.0,
        wait_for_all_callers: bool = True,
        standing_stream_after: float = STANDING_AFTER,
        readiness_timeout: float = 30.0,
        server: str = "",
        namespace: str = "",
        group: str = "",
        username: str = "",
        password: str = "",
        access_key: str = "",
        secret_key: str = "",
    ) -> None:
        self._settings = settings.load(server, namespace, group, username, password, access_key, secret_key)
        version_label = {settings.variable("NACOSCTL_VERSION_KEY") or "version": version} if version else {}
        instance = Instance(ip or "", port or 0, weight, True, cluster, {**(labels or {}), **version_label})
        build = build or instance.labels.get("build") or (running_build() if service else "")
        identity = Identity(self._settings.group, service or "", instance, enabled, build, bool(port))
        identity.check()
        self._identity = replace(identity, build=build[:_MAX_BUILD], version=version or "")
        for name, seconds in (
            ("shutdown_limit", shutdown_limit),
            ("standing_stream_after", standing_stream_after),
            ("readiness_timeout", readiness_timeout),
        ):
            if not isinstance(seconds, int | float) or not 0 <= seconds <= threading.TIMEOUT_MAX:
                raise ValueError(f"{name} must be a number of seconds, not {seconds!r}")
        if isinstance(always_on, str) or isinstance(management_paths, str):
            raise TypeError("always_on and management_paths take a list of names, not one string")
        self._app = app or service or Path(sys.argv[0]).stem or "python"
        self._readiness_timeout = readiness_timeout
        self._management = Management(management_paths)
        self._shutdown_limit, self._standing_after = shutdown_limit, standing_stream_after
        self._for_all_callers = wait_for_all_callers
        self._additions: list[Callable[[Provider], None]] = []
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)
        if service:
            integrations.govern(Owner(self._add, self.start, self.close, frozenset(always_on), bool(port)))

    @property
    def online(self) -> bool:
        """False until the instance is known to be online."""
        provider = self._runtime and self._runtime.provider
        return bool(provider and provider.presence.online)

    @property
    def ready(self) -> bool:
        """For a readiness probe: Nacos lists it and its consumers have it, or it is offline. It stays true."""
        provider = self._runtime and self._runtime.provider
        return provider.readiness.ready if provider else self._closed or not self._identity.service

    def asgi(self, app: AsgiApp) -> AsgiApp:
        """Count `app`'s requests. The companion starts and closes with the server."""
        self._needs_port()
        return AsgiPreviews(AsgiMiddleware(app, self, self._management), self._receive_tag)

    def wsgi(self, app: WsgiApp) -> WsgiApp:
        """Count `app`'s requests. Under gunicorn the companion starts in each worker; elsewhere, `start` it."""
        self._needs_port()
        gunicorn.when_a_worker_is_ready(self._start_within)
        return WsgiPreviews(WsgiMiddleware(app, self, self._management), self._receive_tag)

    def pick(self, service: str, *, group: str = "") -> Call:
        """Choose an instance by weight. The first call waits for the list. Raises NoInstance."""
        balancer = self._balancer(service, group)
        if patience := balancer.patience():
            balancer.awaited().wait(patience)
        return balancer.pick()

    async def apick(self, service: str, *, group: str = "") -> Call:
        """`pick`, without blocking the event loop."""
        balancer = self._balancer(service, group)
        while balancer.patience():  # not on a thread: many calls would use up the loop's executor
            await asyncio.sleep(0.01)
        return balancer.pick()

    def transport(
        self, service: str, *, group: str = "", inner: httpx.BaseTransport | None = None
    ) -> Transport:
        """Sends every request to an instance of `service`, whatever host its URL has."""
        return Transport(partial(self.pick, service, group=group), inner or httpx.HTTPTransport())

    def async_transport(
        self, service: str, *, group: str = "", inner: httpx.AsyncBaseTransport | None = None
    ) -> AsyncTransport:
        return AsyncTransport(partial(self.apick, service, group=group), inner or httpx.AsyncHTTPTransport())

    def mark_failed(self) -> None:
        """Count the request that is being answered as an error, whatever its status."""
        mark_failed()

    def on_state(self, listener: L) -> L:
        """Send `listener`, plain or async, the first state and every later one. Also a decorator."""
        self._attach(lambda provider: provider.add_listener(listener))
        return listener

    def add_work(
        self,
        name: str,
        *,
        start: Callable[[], object],
        stop: Callable[[], object],
        in_flight: Callable[[], int] = lambda: 0,
        shared: bool = True,
    ) -> None:
        """Run something only while online. `start` and `stop` may be async; `in_flight` must not block.

        Work that is not `shared` with other instances, such as filling a cache, also runs on a canary.
        """
        self._add(Work(name, start, stop, lambda: (name,) if in_flight() else (), shared=shared))

    def start(self) -> None:
        """Register, and hold SIGTERM back until drained. Returns at once, and may be repeated."""
        with self._lock:
            if self._started:
                return
            self._closed = False
            runtime = self._connected()
            if self._identity.service:
                runtime.provider = self._provide(runtime)
            self._started = True
            if threading.current_thread() is threading.main_thread():
                self._cleanup.callback(Sigterm(self.drain, self.close).remove)
            elif runtime.provider:
                log.warning("Started outside the main thread, so SIGTERM will not drain: call drain() on it.")

    def drain(self) -> None:
        """Leave the registry, stop work, and block until callers have let go and nothing is in flight."""
        if runtime := self._runtime:
            runtime.drain(self._shutdown_limit, for_callers=True, for_all_callers=self._for_all_callers)

    def close(self) -> None:
        """Leave the registry, stop work, say goodbye and disconnect. Calls are refused from then on."""
        self._finish_work()
        with self._lock:
            self._runtime, self._closed = None, True
            self._started = False
            self._cleanup.close()

    def __enter__(self) -> "Companion":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "Companion":
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _forked(self) -> None:
        _inherited.append((self._runtime, self._cleanup))
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._runtime = None
        self._requests = Requests(self._standing_after)
        self._preview = OwnPreview(self._identity, self._app)
        self._cleanup = ExitStack()
        self._started = self._closed = False

    def _connected(self) -> Runtime:
        with self._lock:
            if self._closed:
                raise NoInstance("The companion is closed.")
            if not self._runtime:
                ip = self._identity.instance.ip or settings.own_ip(self._settings)
                self._runtime = Runtime(self._settings, self._app, ip, self._standing_after)
                self._cleanup.callback(self._runtime.close)
                atexit.register(self.close)
            return self._runtime

    def _provide(self, runtime: Runtime) -> Provider:
        if not runtime.link.has_grpc():
            raise RuntimeError(
                "This process was forked after the companion had started, and gRPC does not survive a fork. "
                "Start the companion, and make calls through it, only in the workers."
            )
        instance = replace(self._identity.instance, ip=runtime.ip)
        if not instance.port:
            # Bound and never listening: the address is this process's alone, and a call to it is refused.
            reserved = self._cleanup.enter_context(socket.socket())
            reserved.bind(("127.0.0.1" if runtime.ip.startswith("127.") else "", 0))
            instance = replace(instance, port=reserved.getsockname()[1])
        provider = Provider(
            runtime.link,
            replace(self._identity, instance=instance),
            self._requests,
            self._preview,
            OWNERS.not_held,
            self._readiness_timeout,
        )
        for addition in self._additions:
            runtime.link.soon(partial(addition, provider))
        provider.start()
        return provider

    def _balancer(self, service: str, group: str) -> Balancer:
        return (self._runtime or self._connected()).balancer(group or self._settings.group, service)

    def _add(self, work: Work) -> None:
        self._attach(lambda provider: provider.add_work(work))

    def _attach(self, addition: Callable[[Provider], None]) -> None:
        if not self._identity.service:
            raise ValueError("Only an instance has a state and work: give Companion a service name.")
        with self._lock:
            self._additions.append(addition)
            if self._runtime and self._runtime.provider:
                self._runtime.link.soon(partial(addition, self._runtime.provider))

    def _needs_port(self) -> None:
        if self._identity.service and not self._identity.instance.port:
            raise ValueError("Give Companion the port that callers reach this server on.")

    def _start_within(self, limit: float) -> None:
        self._shutdown_limit = min(self._shutdown_limit, limit)
        self.start()

    def _serving(self) -> Requests:
        if not self._started and not self._closed:
            self.start()
        return self._requests

    def _receive_tag(self, value: str, caller_header: str) -> Tag | None:
        return self._preview.receive(value, caller_header)

    def _finish_work(self) -> None:
        if runtime := self._runtime:
            runtime.drain(min(self._shutdown_limit, _LAST_CHANCE), for_callers=False)
