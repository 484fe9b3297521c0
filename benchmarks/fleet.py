"""Many cheap instances, and many reporting consumers in a few processes."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nacosctl.companion import Companion
from nacosctl.companion.connection import link
from testbed import python
from testbed.process import Process, wait_until
from testbed.registry import Registry
from testbed.server import Server

PER_PROCESS = 100


def register(nacos: Server, namespace: str, instances: Sequence[tuple[str, str, int, bool]]) -> None:
    """Each is (service, version, port, enabled)."""
    registry = Registry(nacos)

    def one(service: str, version: str, port: int, enabled: bool) -> None:
        registry.register(service, "127.0.0.1", port, version=version, enabled=enabled, namespace=namespace)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda instance: one(*instance), instances))
    registry.settle(instances[-1][0], namespace=namespace)


@contextlib.contextmanager
def consumers(nacos: Server, namespace: str, service: str, count: int) -> Iterator[None]:
    """Each is a real companion with a connection of its own."""
    env = nacos.env | {"NACOS_NAMESPACE": namespace, "PYTHONPATH": str(Path(__file__).parent.parent)}
    with contextlib.ExitStack() as stack:
        for first in range(0, count, PER_PROCESS):
            command = [
                sys.executable,
                "-m",
                "benchmarks.fleet",
                service,
                str(min(PER_PROCESS, count - first)),
            ]
            process = stack.enter_context(Process(command, env=env))
        wait_until(
            lambda: len(python.consumer_reports(nacos, service, namespace=namespace)) == count,
            f"{count} consumers to report",
            300,
            process=process,
        )
        yield


if __name__ == "__main__":
    # gRPC wakes every event loop of a process for each message, so they share one, as if each were alone.
    link.background_loop = functools.cache(link.background_loop)
    for _ in range(int(sys.argv[2])):
        with Companion(app="fleet", ip="127.0.0.1").pick(sys.argv[1]):
            pass
    threading.Event().wait()
