"""What the starter costs an application that does nothing else: the worst case for it.

    python -m benchmarks.starter_overhead [--cases provider RestTemplate] [--pairs 4] [--rounds 20]

Two JVMs, one stock and one with the starter, take turns under the same load, so that a noisy machine
slows both. Several such pairs are run, because no two JVMs compile alike. CPU time is read from /proc.
"""

import argparse
import math
import os
import re
import selectors
import socket
import statistics
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from nacosctl.protocol.names import CALLER_HEADER
from testbed import shared, spring
from testbed.nacos import Nacos
from testbed.server import Server

PROVIDERS = ("provider", "reactive-provider")
CONSUMERS = ("RestTemplate", "RestClient", "WebClient", "Feign", "Gateway")
CONNECTIONS = 8
JVM_FLAGS = (
    "-XX:+UseParallelGC",
    "-Xms512m",
    "-XX:-UseDynamicNumberOfCompilerThreads",  # so that their CPU time can be read
    "-Djava.net.preferIPv4Stack=true",
)
LAST_BYTES = re.compile(rb"(\r\n\r\nv1|\r\n0\r\n\r\n)\Z")


@dataclass(frozen=True)
class Turn:
    per_second: float
    cpu_per_request: float


def _seconds(stat: str) -> float:
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(app: spring.Sample) -> float:
    return _seconds(Path(f"/proc/{app.process.pid}/stat").read_text())


def compiler_seconds(app: spring.Sample) -> float:
    total = 0.0
    for thread in Path(f"/proc/{app.process.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            stat = (thread / "stat").read_text()
            total += _seconds(stat) if "CompilerThre" in stat else 0
    return total


def warm_up(app: spring.Sample, case: str) -> None:
    """Until the compiler is idle. A light load first, which leaves it a core."""
    for connections in (1, CONNECTIONS):
        before = -math.inf
        while (spent := compiler_seconds(app)) - before > 0.04:
            before = spent
            hammer(app, case, 2, connections)


def hammer(app: spring.Sample, case: str, seconds: float, connections: int = CONNECTIONS) -> Turn:
    """Plain sockets, since an HTTP library would take more CPU than the application."""
    request = (
        f"GET {httpx.URL(app.url).path}?client={case} HTTP/1.1\r\nHost: {app.address}\r\n"
        f"{CALLER_HEADER}: 0123456789ab {app.address}\r\n\r\n"
    ).encode()
    with ExitStack() as stack:
        ready = stack.enter_context(selectors.DefaultSelector())
        answered, started, cpu = 0, time.monotonic(), cpu_seconds(app)
        for _ in range(connections):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", app.port)))
            ready.register(connection, selectors.EVENT_READ, (connection, bytearray()))
            connection.sendall(request)
        while time.monotonic() < started + seconds:
            for key, _ in ready.select(1):
                connection, response = key.data
                response += connection.recv(4096)
                if not response.startswith(b"HTTP/1.1 200"):
                    raise RuntimeError(f"{case} answered {bytes(response)!r}")
                if LAST_BYTES.search(response):
                    answered += 1
                    response.clear()
                    connection.sendall(request)
        return Turn(answered / (time.monotonic() - started), (cpu_seconds(app) - cpu) / max(answered, 1))


def application(nacos: Server, case: str, service: str, starter: bool) -> spring.Sample:
    settings = {"server.tomcat.max-keep-alive-requests": -1}
    if case in CONSUMERS:
        app = spring.consumer(nacos, service, starter=starter, gateway=case == "Gateway", properties=settings)
    else:
        reactive = case == "reactive-provider"
        app = spring.provider(nacos, service, "v1", starter=starter, reactive=reactive, properties=settings)
    app.jvm_flags = JVM_FLAGS
    return app


def pair(nacos: Server, case: str, service: str, options: argparse.Namespace) -> Iterator[tuple[Turn, Turn]]:
    """Rounds of (stock, starter)."""
    with (
        application(nacos, case, service, False) as stock,
        application(nacos, case, service, True) as starter,
    ):
        for app in stock, starter:
            httpx.get(app.url, timeout=60, trust_env=False).raise_for_status()
            warm_up(app, case)
        for number in range(options.rounds):
            order = (stock, starter) if number % 2 else (starter, stock)
            turns = {app: hammer(app, case, options.seconds) for app in order}
            yield turns[stock], turns[starter]


def change(ratios_by_pair: list[list[float]]) -> str:
    """The mean of the pairs' medians, and its standard error."""
    medians = [100 * (statistics.median(ratios) - 1) for ratios in ratios_by_pair]
    error = f" ± {statistics.stdev(medians) / math.sqrt(len(medians)):.1f}" if len(medians) > 1 else ""
    return f"{statistics.mean(medians):+.1f}{error}%"


def row(nacos: Server, case: str, options: argparse.Namespace) -> str:
    service = f"orders-{uuid.uuid4().hex[:10]}"
    with ExitStack() as stack:
        if case in CONSUMERS:
            backend = stack.enter_context(application(nacos, "provider", service, False))
            warm_up(backend, "provider")
        pairs = [list(pair(nacos, case, service, options)) for _ in range(options.pairs)]
    stock = [turn for rounds in pairs for turn, _ in rounds]
    cells = [
        case,
        f"{statistics.median(turn.per_second for turn in stock):,.0f}",
        change([[b.per_second / a.per_second for a, b in rounds] for rounds in pairs]),
        f"{statistics.median(turn.cpu_per_request for turn in stock) * 1e6:.0f} µs",
        change([[b.cpu_per_request / a.cpu_per_request for a, b in rounds] for rounds in pairs]),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=PROVIDERS + CONSUMERS, default=PROVIDERS + CONSUMERS)
    parser.add_argument("--pairs", type=int, default=4, help="pairs of JVMs for each case")
    parser.add_argument("--rounds", type=int, default=20, help="turns for each JVM")
    parser.add_argument("--seconds", type=float, default=0.25, help="length of a turn")
    parser.add_argument("--servers", type=Path, help="use the 3.1 that `python -m testbed FILE` runs")
    options = parser.parse_args()
    with ExitStack() as stack:
        nacos = shared.read(options.servers)["3.1"] if options.servers else stack.enter_context(Nacos("3.1"))
        print("| Case | Stock requests/s | With the starter | Stock CPU per request | With the starter |")
        print("|---|---|---|---|---|")
        for case in options.cases:
            print(row(nacos, case, options), flush=True)


if __name__ == "__main__":
    main()
