"""ASGI and WSGI middleware that count requests, and tie the companion to the server's life."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from typing import Any, Protocol

from nacosctl.companion.provider.traffic import Traffic
from nacosctl.protocol import names

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
AsgiApp = Callable[[Message, Receive, Send], Awaitable[None]]
WsgiApp = Callable[[Any, Any], Iterable[bytes]]

_ASGI_HEADER = names.CALLER_HEADER.lower().encode()
_WSGI_HEADER = "HTTP_" + names.CALLER_HEADER.upper().replace("-", "_")
_PROBE = "kube-probe/"


class Host(Protocol):
    def start(self) -> None: ...
    def close(self) -> None: ...
    def _serving(self) -> Traffic: ...
    def _finish_work(self) -> None: ...


class Management:
    """The paths that count nowhere: the usual probes, and the application's own with all below them."""

    def __init__(self, paths: Iterable[str]) -> None:
        own = {path.rstrip("/") for path in paths}
        if "" in own:
            raise ValueError("management_paths cannot hold '/': no request would count")
        self._exact = own | {"/health", "/healthz", "/livez", "/readyz", "/metrics"}
        self._below = tuple(f"{path}/" for path in own)

    def covers(self, path: str, agent: str) -> bool:
        return path in self._exact or path.startswith(self._below) or agent.startswith(_PROBE)


class AsgiMiddleware:
    def __init__(self, app: AsgiApp, host: Host, management: Management) -> None:
        self.app, self._host, self._management = app, host, management

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(scope, receive, send)
        traffic = self._host._serving()
        header = agent = b""
        for name, value in scope["headers"]:
            if name == _ASGI_HEADER:
                header = value
            elif name == b"user-agent":
                agent = value
        if self._management.covers(scope["path"], agent.decode("latin-1")):
            return await self.app(scope, receive, send)
        caller = traffic.begin(header.decode("latin-1"), (scope.get("client") or ("",))[0])
        failed = False

        def watch(message: Message) -> Awaitable[None]:
            nonlocal failed
            failed = failed or message.get("status", 0) >= 500
            return send(message)

        try:
            return await self.app(scope, receive, watch if traffic.counting else send)
        except Exception:
            failed = True
            raise
        finally:
            traffic.end(caller, failed)

    async def _lifespan(self, scope: Message, receive: Receive, send: Send) -> None:
        asked: list[Message] = []
        answered: list[Message] = []

        async def receiving() -> Message:
            asked.append(await receive())
            if asked[-1]["type"] == "lifespan.shutdown":
                await asyncio.to_thread(self._host._finish_work)
            return asked[-1]

        async def sending(message: Message) -> None:
            answered.append(message)
            if message["type"] == "lifespan.startup.complete":
                self._host.start()
            else:
                await asyncio.to_thread(self._host.close)
            await send(message)

        try:
            await self.app(scope, receiving, sending)
        except Exception:
            if asked:
                raise
        if not answered:  # the application knows no lifespan, as with Django
            if not asked:
                await receiving()
            await sending({"type": "lifespan.startup.complete"})
            await receiving()
            await sending({"type": "lifespan.shutdown.complete"})


class WsgiMiddleware:
    def __init__(self, app: WsgiApp, host: Host, management: Management) -> None:
        self.app, self._host, self._management = app, host, management

    def __call__(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        traffic = self._host._serving()
        if self._management.covers(environ.get("PATH_INFO", ""), environ.get("HTTP_USER_AGENT", "")):
            return self.app(environ, start_response)
        caller = traffic.begin(environ.get(_WSGI_HEADER, ""), environ.get("REMOTE_ADDR") or "")
        response = _Response(traffic, caller, start_response)
        try:
            response.body = self.app(environ, response.start if traffic.counting else start_response)
        except BaseException:
            traffic.end(caller, failed=True)
            raise
        return response


class _Response:
    """The server closes it when it has sent the body, or has given up."""

    __slots__ = ("_caller", "_failed", "_open", "_start_response", "_traffic", "body")
    body: Iterable[bytes]

    def __init__(self, traffic: Traffic, caller: str, start_response: Any) -> None:
        self._traffic, self._caller, self._start_response = traffic, caller, start_response
        self._open, self._failed = True, False

    def start(self, status: str, *rest: Any, **options: Any) -> Any:
        self._failed = status >= "500"
        return self._start_response(status, *rest, **options)

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self.body:  # noqa: UP028 (`yield from` would close the body a second time)
                yield chunk
        except Exception:
            self._failed = True
            raise

    def close(self) -> None:
        if self._open:
            self._open = False
            try:
                if close := getattr(self.body, "close", None):
                    close()
            finally:
                self._traffic.end(self._caller, self._failed)
