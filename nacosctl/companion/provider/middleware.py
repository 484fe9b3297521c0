"""ASGI and WSGI middleware that count requests, and tie the companion to the server's life."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from contextlib import suppress
from typing import Any, Protocol

from nacosctl.companion.provider.requests import CURRENT, Request, Requests
from nacosctl.companion.streams import asks_for_stream, is_stream_type
from nacosctl.protocol import names

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
AsgiApp = Callable[[Message, Receive, Send], Awaitable[None]]
WsgiApp = Callable[[Any, Any], Iterable[bytes]]

_ASGI_HEADER = names.CALLER_HEADER.lower().encode()
_WSGI_HEADER = "HTTP_" + names.CALLER_HEADER.upper().replace("-", "_")
_ASGI_HEADERS = {_ASGI_HEADER, b"user-agent", b"accept"}
_ASGI_FORWARDED = {b"x-forwarded-for", b"x-real-ip", b"forwarded"}
_WSGI_FORWARDED = ("HTTP_X_FORWARDED_FOR", "HTTP_X_REAL_IP", "HTTP_FORWARDED")
_PROBE = "kube-probe/"
_PROXY = "a proxy"
_READINESS = "/readyz"


class Host(Protocol):
    @property
    def ready(self) -> bool: ...
    def start(self) -> None: ...
    def close(self) -> None: ...
    def _serving(self) -> Requests: ...
    def _finish_work(self) -> None: ...


class Management:
    """The paths that count nowhere: the usual probes, and the application's own with all below them."""

    def __init__(self, paths: Iterable[str]) -> None:
        own = {path.rstrip("/") for path in paths}
        if "" in own:
            raise ValueError("management_paths cannot hold '/': no request would count")
        self._exact = own | {"/health", "/healthz", "/livez", _READINESS, "/metrics"}
        self._below = tuple(f"{path}/" for path in own)

    def covers(self, path: str, agent: str) -> bool:
        return path in self._exact or path.startswith(self._below) or agent.startswith(_PROBE)


def _peer(client: str, forwarded: str) -> str:
    """A server that trusts forwarded headers shows the end user as the client. Nacos must not get that address."""
    return _PROXY if client and client in forwarded else client


class AsgiMiddleware:
    def __init__(self, app: AsgiApp, host: Host, management: Management) -> None:
        self.app, self._host, self._management = app, host, management

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(scope, receive, send)
        requests = self._host._serving()
        headers: dict[bytes, str] = {}
        for name, value in scope["headers"]:
            if name in _ASGI_HEADERS:
                headers[name] = value.decode("latin-1")
            elif name in _ASGI_FORWARDED:
                headers[b"forwarded"] = f"{headers.get(b'forwarded', '')},{value.decode('latin-1')}"
        if self._management.covers(scope["path"], headers.get(b"user-agent", "")):
            is_held = scope["path"] == _READINESS and scope["type"] == "http" and not self._host.ready
            return await (_not_ready(send) if is_held else self.app(scope, receive, send))
        request = requests.begin(
            headers.get(_ASGI_HEADER, ""),
            _peer((scope.get("client") or ("",))[0], headers.get(b"forwarded", "")),
            asks_for_stream(scope["type"], headers.get(b"accept", "")),
        )

        def watch(message: Message) -> Awaitable[None]:
            if "status" in message:
                request.failed |= message["status"] >= 500
                request.is_stream |= _is_asgi_stream(message)
            elif not message.get("more_body"):
                requests.answered(request)
            return send(message)

        token = CURRENT.set(request)
        try:
            return await self.app(scope, receive, watch)
        except Exception:
            request.failed = True
            raise
        finally:
            requests.end(request)
            with suppress(ValueError):  # an abandoned coroutine is closed in another context
                CURRENT.reset(token)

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


async def _not_ready(send: Send) -> None:
    await send({"type": "http.response.start", "status": 503, "headers": []})
    await send({"type": "http.response.body"})


def _is_asgi_stream(start: Message) -> bool:
    headers = start.get("headers", ())
    if not isinstance(headers, list | tuple):  # any iterable is allowed, and the server must read it too
        headers = start["headers"] = list(headers)
    return any(
        name.lower() == b"content-type" and is_stream_type(value.decode("latin-1")) for name, value in headers
    )


class WsgiMiddleware:
    def __init__(self, app: WsgiApp, host: Host, management: Management) -> None:
        self.app, self._host, self._management = app, host, management

    def __call__(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        requests = self._host._serving()
        if self._management.covers(environ.get("PATH_INFO", ""), environ.get("HTTP_USER_AGENT", "")):
            if environ.get("PATH_INFO") == _READINESS and not self._host.ready:
                start_response("503 Service Unavailable", [("Content-Type", "text/plain")])
                return []
            return self.app(environ, start_response)
        forwarded = ",".join([environ[name] for name in _WSGI_FORWARDED if name in environ])
        request = requests.begin(
            environ.get(_WSGI_HEADER, ""),
            _peer(environ.get("REMOTE_ADDR") or "", forwarded),
            asks_for_stream(environ.get("HTTP_UPGRADE", ""), environ.get("HTTP_ACCEPT", "")),
        )
        response, token = _Response(requests, request, start_response), CURRENT.set(request)
        try:
            response.body = self.app(environ, response.start)
        except BaseException:
            request.failed = True
            requests.end(request)
            raise
        finally:
            CURRENT.reset(token)
        return response


class _Response:
    """The server closes it when it has sent the body, or has given up."""

    __slots__ = ("_open", "_request", "_requests", "_start_response", "body")
    body: Iterable[bytes]

    def __init__(self, requests: Requests, request: Request, start_response: Any) -> None:
        self._requests, self._request, self._start_response = requests, request, start_response
        self._open = True

    def start(self, status: str, headers: list[tuple[str, str]], *rest: Any, **options: Any) -> Any:
        self._request.failed |= status >= "500"
        self._request.is_stream |= any(
            name.lower() == "content-type" and is_stream_type(value) for name, value in headers
        )
        return self._start_response(status, headers, *rest, **options)

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self.body:  # noqa: UP028 (`yield from` would close the body a second time)
                yield chunk
        except Exception:
            self._request.failed = True
            raise

    def close(self) -> None:
        if self._open:
            self._open = False
            try:
                if close := getattr(self.body, "close", None):
                    close()
            finally:
                self._requests.end(self._request)
