"""Dubbo applications with the starter, under load: 20 switches, and a call of 35 s across one."""

from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.measure import chosen, finish, fresh, heading, row, spread
from testbed import dubbo, spring
from testbed.cli import Invocation, Nacosctl
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.server import Server
from testbed.together import together

WAYS = (*dubbo.OVER_DUBBO, *dubbo.OVER_TRI)
SWITCHES = 20
LONG_CALL_MS = 35_000

nacosctl = Nacosctl()


class Greeter:
    def __init__(self, nacos: Server, version: str) -> None:
        self.nacos = nacos
        self.version = version
        self.name = fresh("greeter")
        self.providers = {
            release: dubbo.provider(
                nacos, self.name, release, starter=True, dubbo=version, tri=True, enabled=release == "v1"
            )
            for release in ("v1", "v2")
        }
        self.consumer: spring.Sample = dubbo.consumer(nacos, self.name, starter=True, dubbo=version, tri=True)
        self.live = "v1"

    def switch(self) -> Invocation:
        self.live = "v2" if self.live == "v1" else "v1"
        arguments = ("--version-key", "deploy", "--version", self.live, "--require-confirmed")
        return nacosctl.start(self.nacos, self.name, "promote", *arguments)


def switches(greeter: Greeter) -> None:
    seconds = []
    with Load(greeter.consumer.url, rate=25) as load:
        load.wait_for(250)
        for _ in range(SWITCHES):
            seconds.append(finish(greeter.switch()).seconds)
            load.wait_for(25)
    row(
        greeter.nacos.kind,
        greeter.version,
        f"{SWITCHES} switches",
        spread(seconds),
        f"{load.failed} of {load.total}",
    )


def long_call(greeter: Greeter) -> None:
    old = greeter.live

    def call(way: str) -> str:
        query = {"via": way, "ms": str(LONG_CALL_MS)}
        return httpx.get(greeter.consumer.url, params=query, timeout=120, trust_env=False).text

    with ThreadPoolExecutor(len(WAYS)) as threads:
        answers = threads.map(call, WAYS)
        wait_until(lambda: greeter.providers[old].stats()["waiting"] == len(WAYS), "the calls to arrive")
        seconds = finish(greeter.switch()).seconds
        failed = sum(answer != old for answer in answers)
    row(
        greeter.nacos.kind,
        greeter.version,
        "A switch under calls of 35 s",
        f"{seconds:.2f}",
        f"{failed} of {len(WAYS)}",
    )


def main() -> None:
    parts, kinds = chosen({"switches": switches, "long-call": long_call}, __doc__)
    heading("Dubbo", "Nacos", "Dubbo", "What", "`promote --require-confirmed`, s", "Failed calls")
    for kind in kinds[-1:]:  # Dubbo needs Nacos 2.1 for two ports
        with Nacos(kind) as nacos, nacosctl:
            for version in "3.2", "3.3":
                greeter = Greeter(nacos, version)
                with together(*greeter.providers.values()), greeter.consumer:
                    for part in parts:
                        part(greeter)


if __name__ == "__main__":
    main()
