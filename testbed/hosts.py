"""Fixed hosts, each with one application that a shell command can replace, as `ssh host update.sh` would."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Generic, Protocol, TypeVar

from testbed.ports import free_port
from testbed.process import Process


class Application(Protocol):
    process: Process

    def start(self) -> Any: ...

    def ready(self) -> Any: ...


A = TypeVar("A", bound=Application)


class Hosts(Generic[A]):
    """`make(build, port)` gives the application for a port, not yet started. `with` starts `build` on each."""

    def __init__(self, count: int, make: Callable[[str, int], A], build: str = "old") -> None:
        self.running = {port: make(build, port) for port in sorted(free_port() for _ in range(count))}
        self.builds = dict.fromkeys(self.running, build)
        self.restarts: list[int] = []  # the ports, in turn
        self.down_for = 0.0  # between a process's end and the next one's start
        self.may_start = threading.Event()
        self.may_start.set()
        self._make, self._closed = make, False
        hosts = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                _, build, port = self.path.split("/")
                hosts.replace(int(port), build)
                with suppress(OSError):  # the command may have been killed
                    self.send_response(204)
                    self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", free_port()), Handler)

    def __enter__(self) -> "Hosts[A]":
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        try:
            for application in self.running.values():
                application.start()
            for application in self.running.values():
                application.ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self.may_start.set()
        self._server.shutdown()
        self._server.server_close()
        for application in self.running.values():
            if hasattr(application, "process"):
                application.process.kill()

    def command(self, build: str) -> str:
        """It returns once the new process is started, long before that has registered."""
        return f'curl -fsS --noproxy "*" "http://127.0.0.1:{self._server.server_port}/{build}/$NACOSCTL_PORT"'

    def replace(self, port: int, build: str) -> None:
        """By SIGKILL, so that only nacosctl's wait stands between the old process and a lost call."""
        self.restarts.append(port)
        self.running[port].process.kill()
        time.sleep(self.down_for)
        self.may_start.wait()
        if not self._closed:
            self.running[port], self.builds[port] = self._make(build, port), build
            self.running[port].start()
