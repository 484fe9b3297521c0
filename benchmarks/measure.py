"""What the benchmarks share: timing a whole process, the same work by curl, and printing a table."""

import argparse
import os
import re
import select
import shlex
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from testbed.cli import Invocation
from testbed.server import Server


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def finish(run: Invocation, code: int = 0) -> Cost:
    """The peak memory is sampled, since the figure that `wait` gives includes this process's own."""
    peak = 0.0
    with open(os.pidfd_open(run.process.pid), "rb") as process:
        while not select.select([process], [], [], 0.01)[0]:
            peak = max(peak, megabytes(run, "VmHWM"))
    seconds = time.monotonic() - run.started
    run.wait(code)
    return Cost(seconds, peak)


def megabytes(run: Invocation, measure: str) -> float:
    found = re.search(rf"{measure}:\s*(\d+) kB", Path(f"/proc/{run.process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def timed(command: Sequence[str], script: str = "") -> float:
    started = time.monotonic()
    subprocess.run(command, input=script, text=True, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def curl_loop(nacos: Server, calls: Iterable[tuple[str, str, Mapping[str, object]]], then: str = "") -> float:
    """Seconds for a shell script of one curl for each (method, path, query), after a login if one is needed."""
    base, lines = f"http://{nacos.address}/nacos", ["set -e", "token="]
    if nacos.username:
        form = shlex.quote(urlencode({"username": nacos.username, "password": nacos.password}))
        token = """sed 's/.*"accessToken":"\\([^"]*\\)".*/\\1/'"""
        lines.append(f"token=$(curl -sf -d {form} {base}/v3/auth/user/login | {token})")
    lines += [
        f"curl -sf -X {method} -H \"accessToken: $token\" '{base}{path}?{urlencode(query)}'"
        for method, path, query in calls
    ]
    return timed(["sh"], "\n".join([*lines, then]))


def switch_call(
    nacos: Server, service: str, port: int, enabled: bool, namespace: str = "public"
) -> tuple[str, str, dict[str, object]]:
    query = {"namespaceId": namespace, "serviceName": service, "ip": "127.0.0.1", "port": port}
    query |= {"enabled": str(enabled).lower(), "weight": 1}
    return (
        ("PUT", "/v3/admin/ns/instance/partial", query)
        if nacos.kind == "3.1"
        else ("PATCH", "/v1/ns/instance", query)
    )


def fresh(name: str) -> str:
    return f"{name}-{uuid.uuid4().hex[:8]}"


def spread(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})"


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def chosen(
    parts: Mapping[str, Callable[..., None]], description: str | None
) -> tuple[list[Callable[..., None]], list[str]]:
    """The parts and the servers that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--servers", nargs="+", choices=["2.0", "3.1"], default=["2.0", "3.1"])
    arguments = parser.parse_args()
    return [parts[name] for name in arguments.only], arguments.servers
