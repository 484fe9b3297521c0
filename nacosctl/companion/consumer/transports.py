"""httpx transports that send each request to an instance of one service."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

import httpx

from nacosctl.companion.consumer.balancer import Call
from nacosctl.companion.model import NoInstance
from nacosctl.companion.streams import asks_for_stream, is_stream_type
from nacosctl.protocol import names, preview


class Transport(httpx.BaseTransport):
    def __init__(self, pick: Callable[[], Call], inner: httpx.BaseTransport) -> None:
        self._pick, self._inner = pick, inner

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            call = self._pick()
        except NoInstance as error:
            raise httpx.ConnectError(str(error), request=request) from error
        try:
            return _counted(self._inner.handle_request(_aimed(request, call)), call)
        except BaseException:
            call.close()
            raise

    def close(self) -> None:
        self._inner.close()


class AsyncTransport(httpx.AsyncBaseTransport):
    def __init__(self, pick: Callable[[], Awaitable[Call]], inner: httpx.AsyncBaseTransport) -> None:
        self._pick, self._inner = pick, inner

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            call = await self._pick()
        except NoInstance as error:
            raise httpx.ConnectError(str(error), request=request) from error
        try:
            return _counted(await self._inner.handle_async_request(_aimed(request, call)), call)
        except BaseException:
            call.close()
            raise

    async def aclose(self) -> None:
        await self._inner.aclose()


def _aimed(request: httpx.Request, call: Call) -> httpx.Request:
    """A copy, since the client keeps the original for its cookies and redirects."""
    if asks_for_stream(request.headers.get("Upgrade", ""), request.headers.get("Accept", "")):
        call.mark_as_stream()
    aimed = httpx.Request(
        request.method,
        request.url.copy_with(userinfo=b"", host=call.instance.ip, port=call.instance.port),
        headers=request.headers,
        stream=request.stream,
        extensions=request.extensions,
    )
    aimed.headers["Host"] = aimed.url.netloc.decode()
    if caller := call.headers.get(names.CALLER_HEADER):
        aimed.headers[names.CALLER_HEADER] = caller
    else:
        aimed.headers.pop(names.CALLER_HEADER, None)
    if tag := call.headers.get(preview.HEADER):
        aimed.headers[preview.HEADER] = tag
    return aimed


def _counted(response: httpx.Response, call: Call) -> httpx.Response:
    call.answered(response.headers)
    if is_stream_type(response.headers.get("Content-Type", "")):
        call.mark_as_stream()
    if response.is_closed:
        call.close()
    else:
        response.stream = _Body(response.stream, call)
    return response


class _Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __init__(self, stream: Any, call: Call) -> None:
        self._stream, self._call = stream, call

    def __iter__(self) -> Iterator[bytes]:
        with self._call:
            yield from self._stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._call:
            async for chunk in self._stream:
                yield chunk

    def close(self) -> None:
        with self._call:
            self._stream.close()

    async def aclose(self) -> None:
        with self._call:
            await self._stream.aclose()
