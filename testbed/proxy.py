"""A loopback HTTP proxy before a real Nacos. It counts requests, adds latency and injects faults."""

import http.client
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from testbed.api import require_loopback
from testbed.ports import free_port
from testbed.server import Server


@dataclass(frozen=True)
class Reply:
    status: int
    text: str
    date: str = field(default_factory=lambda: formatdate(usegmt=True))
    cookie: str = ""


@dataclass(frozen=True, eq=False)
class Request:
    method: str
    target: str  # the path and the query
    headers: dict[str, str]
    body: bytes
    upstream: str

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def fields(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query) + parse_qsl(self.body.decode()))

    @property
    def is_login(self) -> bool:
        return self.path.endswith("/login")

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and not self.is_login

    @property
    def is_switch(self) -> bool:
        """It writes an instance's enabled flag and weight."""
        return self.method in ("PUT", "PATCH") and "/ns/instance" in self.path

    @property
    def is_config(self) -> bool:
        return "/cs/" in self.path

    def forward(self) -> Reply | None:
        """The real server's reply, or None if it gives none."""
        connection = http.client.HTTPConnection(self.upstream, timeout=60)
        with suppress(OSError, http.client.HTTPException), closing(connection):
            connection.request(self.method, self.target, self.body or None, self.headers)
            answer = connection.getresponse()
            return Reply(answer.status, answer.read().decode(), answer.getheader("Date", ""))
        return None


# Stands in for the server. None closes the connection with no reply.
Action = Callable[[Request], Reply | None]


@dataclass
class Fault:
    when: Callable[[Request], object]
    action: Action
    skip: int
    times: float
    hits: int = 0


class Proxy:
    """Give nacosctl `server` in place of the real one. gRPC is not proxied: that port stays closed."""

    def __init__(self, nacos: Server, latency: float = 0) -> None:
        """`latency` is the seconds added to each request: one round trip."""
        require_loopback(nacos.address.rpartition(":")[0])
        self.latency = latency
        self.requests: list[Request] = []
        self.stalled: list[Request] = []
        self.faults: list[Fault] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._listener = _Listener(("127.0.0.1", free_port(1000)), _Handler)
        self._listener.proxy, self._listener.upstream = self, nacos.address
        self.server = Server(
            nacos.kind, f"127.0.0.1:{self._listener.server_port}", nacos.username, nacos.password
        )
        threading.Thread(target=self._listener.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> "Proxy":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._listener.shutdown()
        self._listener.server_close()

    def on(
        self, when: Callable[[Request], object], action: Action, skip: int = 0, times: float = float("inf")
    ) -> Fault:
        """Of the requests that match, let `skip` pass and hand the next `times` to `action`."""
        self.faults.append(fault := Fault(when, action, skip, times))
        return fault

    def stall(self, request: Request) -> None:
        """An action: the request gets neither to the server nor an answer."""
        self.stalled.append(request)
        self._closed.wait()

    def handle(self, request: Request) -> Reply | None:
        with self._lock:
            self.requests.append(request)
            action = self._action_for(request)
        time.sleep(self.latency)
        return None if self._closed.is_set() else action(request)

    def _action_for(self, request: Request) -> Action:
        for fault in list(self.faults):
            if fault.hits < fault.times and fault.when(request):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.hits += 1
                    return fault.action
        return Request.forward


def answer(status: int, text: str = "") -> Action:
    """The server never sees the request."""
    return lambda request: Reply(status, text)


def drop_write(request: Request) -> Reply:
    """Says "ok" in the server's words, and does nothing."""
    done = '"ok"' if request.is_switch else "true"
    is_v3 = "/v3/" in request.path
    return Reply(200, f'{{"code":0,"message":"success","data":{done}}}' if is_v3 else done.strip('"'))


def lose_reply(request: Request) -> None:
    request.forward()


def before(event: Callable[[], object]) -> Action:
    def action(request: Request) -> Reply | None:
        event()
        return request.forward()

    return action


def after(event: Callable[[], object]) -> Action:
    """`event` comes when the server has answered and the client has not heard: the place for a kill."""

    def action(request: Request) -> Reply | None:
        reply = request.forward()
        event()
        return reply

    return action


def edit(change: Callable[[str], str]) -> Action:
    def action(request: Request) -> Reply | None:
        reply = request.forward()
        return reply and replace(reply, text=change(reply.text))

    return action


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    proxy: Proxy
    upstream: str


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        with suppress(ConnectionError):  # clients get killed
            super().handle()

    def _relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {**self.headers, "Accept-Encoding": "identity"}
        reply = self.server.proxy.handle(
            Request(self.command, self.path, headers, body, self.server.upstream)
        )
        if reply is None:
            self.close_connection = True
            return
        content = reply.text.encode()
        head = f"HTTP/1.1 {reply.status} -\r\nDate: {reply.date}\r\nContent-Length: {len(content)}\r\n"
        head += f"Set-Cookie: {reply.cookie}\r\n\r\n" if reply.cookie else "\r\n"
        self.wfile.write(head.encode() + content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _relay
