"""ASGI and WSGI middleware that take the tag off a request, hold it while that runs, and say who answered.

The application never sees the header or the cookie, so code that copies or logs headers cannot give the secret away.
"""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from nacosctl.companion.preview.tag import TAG, Tag, in_cookies, other_cookies
from nacosctl.companion.provider.middleware import AsgiApp, Message, Receive, Send, WsgiApp
from nacosctl.protocol import names, preview

ReceiveTag = Callable[[str, str], Tag | None]

_NAME, _CALLER, _COOKIE = preview.HEADER.lower().encode(), names.CALLER_HEADER.lower().encode(), b"cookie"
_COOKIE_NAME = preview.HEADER.encode()
_WSGI_NAME, _WSGI_CALLER = (
    "HTTP_" + name.upper().replace("-", "_") for name in (preview.HEADER, names.CALLER_HEADER)
)


class AsgiPreviews:
    def __init__(self, app: AsgiApp, receive_tag: ReceiveTag) -> None:
        self.app, self._receive_tag = app, receive_tag

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        tag = None
        for name, value in scope.get("headers", ()):
            if name == _NAME or (name == _COOKIE and _COOKIE_NAME in value):
                tag = self._take_tag(scope)
                break
        # A server may start a request in the context of the last one on its connection, tag and all.
        if tag is None and TAG.get() is None:
            return await self.app(scope, receive, send)
        token = TAG.set(tag)
        try:
            return await self.app(scope, receive, _answering(send, tag) if tag else send)
        finally:
            with suppress(ValueError):  # an abandoned coroutine is closed in another context
                TAG.reset(token)

    def _take_tag(self, scope: Message) -> Tag | None:
        header = cookie = caller = ""
        kept = []
        for name, value in scope["headers"]:
            text = value.decode("latin-1")
            if name == _NAME:
                header = header or text
            elif name == _COOKIE:
                cookie = cookie or in_cookies(text)
                kept += [(name, rest.encode("latin-1"))] if (rest := other_cookies(text)) else []
            else:
                caller = text if name == _CALLER else caller
                kept.append((name, value))
        scope["headers"] = kept
        return self._receive_tag(header or cookie, caller)


def _answering(send: Send, tag: Tag) -> Send:
    def answer(message: Message) -> Awaitable[None]:
        if "status" in message or message["type"] == "websocket.accept":
            own = {name.lower().encode(): value.encode() for name, value in tag.response_headers().items()}
            others = [(name, value) for name, value in message.get("headers", ()) if name.lower() not in own]
            message = {**message, "headers": [*others, *own.items()]}
        return send(message)

    return answer


class WsgiPreviews:
    def __init__(self, app: WsgiApp, receive_tag: ReceiveTag) -> None:
        self.app, self._receive_tag = app, receive_tag

    def __call__(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        is_tagged = _WSGI_NAME in environ or preview.HEADER in environ.get("HTTP_COOKIE", "")
        if not (is_tagged and (tag := self._take_tag(environ))):
            return self.app(environ, start_response)

        def answer(status: str, headers: list[tuple[str, str]], *rest: Any, **options: Any) -> Any:
            own = tag.response_headers()
            others = [(name, value) for name, value in headers if name.title() not in own]
            return start_response(status, [*others, *own.items()], *rest, **options)

        token = TAG.set(tag)
        try:
            return self.app(environ, answer)
        finally:
            TAG.reset(token)

    def _take_tag(self, environ: Any) -> Tag | None:
        cookies = environ.pop("HTTP_COOKIE", "")
        if rest := other_cookies(cookies):
            environ["HTTP_COOKIE"] = rest
        return self._receive_tag(
            environ.pop(_WSGI_NAME, "") or in_cookies(cookies), environ.get(_WSGI_CALLER, "")
        )
