"""What the Python companion adds to a request, in microseconds of CPU time.

    python -m benchmarks.python_overhead

Each figure is the time with the companion minus the time without, around an application or a transport that
does nothing. It is the median of 15 rounds of 5,000 requests. No request leaves the process.
"""

import platform
import statistics
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import httpx

from nacosctl.companion import Companion
from nacosctl.companion.provider.middleware import Message, Receive, Send
from nacosctl.protocol import names
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.registry import Registry

ROUNDS, REQUESTS, INSTANCES = 15, 5_000, 100
OWN, CALLED, PORT = "orders", "stock", 8000
CALLER = f"0123456789ab 127.0.0.1:{PORT}"
HEADERS = {"Host": "orders", "Accept": "*/*", "User-Agent": "python-httpx", names.CALLER_HEADER: CALLER}

Action = Callable[[], object]


def microseconds(action: Action) -> float:
    started = time.thread_time()
    for _ in range(REQUESTS):
        action()
    return (time.thread_time() - started) / REQUESTS * 1e6


def finish(coroutine: Coroutine[Any, Any, object]) -> None:
    """Runs one that never waits, without the cost of an event loop."""
    with suppress(StopIteration):
        coroutine.send(None)


def asgi(companion: Companion) -> tuple[Action, Action]:
    async def app(scope: Message, receive: Receive, send: Send) -> None:
        pass

    headers = [(name.lower().encode(), value.encode()) for name, value in HEADERS.items()]
    scope = {"type": "http", "path": "/hello", "headers": headers, "client": ("127.0.0.1", 1)}

    def through(app: Any) -> Action:
        return lambda: finish(app(scope, None, None))

    return through(app), through(companion.asgi(app))


def wsgi(companion: Companion) -> tuple[Action, Action]:
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in HEADERS.items()}
    environ |= {"PATH_INFO": "/hello", "REMOTE_ADDR": "127.0.0.1"}

    def app(environ: object, start_response: object) -> list[bytes]:
        return [b"ok"]

    def serve(app: Any) -> None:
        list(body := app(environ, None))
        if hasattr(body, "close"):
            body.close()

    counted = companion.wsgi(app)
    return lambda: serve(app), lambda: serve(counted)


def picker(companion: Companion) -> tuple[Action, Action]:
    return lambda: None, lambda: companion.pick(CALLED).close()


class Nowhere(httpx.BaseTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return httpx.Response(200, stream=httpx.ByteStream(b"ok"))


def transport(companion: Companion) -> tuple[Action, Action]:
    request = httpx.Client().build_request("GET", "http://stock/items/7?full=1")
    plain, balanced = Nowhere(), companion.transport(CALLED, inner=Nowhere())
    return lambda: plain.handle_request(request).read(), lambda: balanced.handle_request(request).read()


def main() -> None:
    with Nacos("2.0") as nacos:
        registry = Registry(nacos)
        for port in range(1, INSTANCES + 1):
            registry.register(CALLED, "127.0.0.1", port, weight=port)
        registry.settle(CALLED)
        with Companion(OWN, ip="127.0.0.1", port=PORT, server=nacos.address) as companion:
            wait_until(lambda: companion.online, "the companion to be online")
            print(f"Python {platform.python_version()}, {platform.machine()}, {INSTANCES} instances")
            cases = {
                "ASGI middleware": asgi,
                "WSGI middleware": wsgi,
                "picker": picker,
                "httpx transport": transport,
            }
            for name, case in cases.items():
                plain, counted = case(companion)
                added = statistics.median(microseconds(counted) - microseconds(plain) for _ in range(ROUNDS))
                print(f"{name:<16} {added:5.1f} us")


if __name__ == "__main__":
    main()
