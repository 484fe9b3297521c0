"""The large cases, each beside its yardstick."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import fleet
from benchmarks.measure import chosen, curl_loop, finish, fresh, heading, megabytes, row, switch_call
from nacosctl.protocol import names
from testbed import python, spring
from testbed.cli import Nacosctl
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.proxy import Proxy
from testbed.registry import Registry
from testbed.server import Server
from testbed.together import together

nacosctl = Nacosctl()


def many_instances(nacos: Server) -> None:
    service, ports = fresh("orders"), range(1, 1001)
    fleet.register(nacos, "", [(service, "v2", 2000, True), *((service, "v1", port, True) for port in ports)])
    with Proxy(nacos, latency=0.02) as proxy:
        for server, latency in ((nacos, "loopback"), (proxy.server, "20 ms")):
            curl = curl_loop(server, (switch_call(nacos, service, port, False) for port in ports))
            ours = []
            for _ in range(3):
                time.sleep(1)
                finish(nacosctl.start(nacos, service, "online", "--version", "v1", "--no-wait"))
                ours.append(
                    finish(nacosctl.start(server, service, "offline", "--version", "v1", "--no-wait"))
                )
            seconds = statistics.median(cost.seconds for cost in ours)
            row(
                f"`offline` of 1,000 instances, {latency}",
                f"{seconds:.2f} s, {ours[0].megabytes:.0f} MB",
                f"curl loop: {curl:.1f} s",
                curl / seconds,
            )


def many_consumers(nacos: Server) -> None:
    medians = []
    for count in (3, 200):
        service = fresh("orders")
        with (
            together(*(python.provider(nacos, service, version) for version in ("v1", "v2"))),
            fleet.consumers(nacos, "", service, count),
        ):
            seconds = []
            for _ in range(7):
                time.sleep(1)
                seconds.append(
                    finish(
                        nacosctl.start(nacos, service, "offline", "--version", "v1", "--require-confirmed")
                    ).seconds
                )
                finish(nacosctl.start(nacos, service, "online", "--version", "v1"))
            medians.append(statistics.median(seconds))
    row(
        "`offline` confirmed by 200 consumers",
        f"{medians[1]:.2f} s",
        f"by 3: {medians[0]:.2f} s",
        medians[1] / medians[0],
    )


def many_services(nacos: Server) -> None:
    namespace, services = fresh("bench"), [f"service-{n}" for n in range(500)]
    Registry(nacos).create_namespace(namespace, namespace)
    fleet.register(
        nacos, namespace, [(service, "v1", port, True) for service in services for port in range(1, 5)]
    )
    with Proxy(nacos) as proxy:
        finish(nacosctl.start(proxy.server, "", "status", "-n", namespace))
        reads = [
            ("GET", r.path.removeprefix("/nacos"), r.fields)
            for r in proxy.requests
            if "/ns/" in r.path or r.is_config
        ]
        proxy.latency = 0.02
        for server, latency in ((nacos, "loopback"), (proxy.server, "20 ms")):
            runs = [
                finish(nacosctl.start(server, "", "status", "-n", namespace, as_json=False)) for _ in range(3)
            ]
            seconds, curl = statistics.median(cost.seconds for cost in runs), curl_loop(server, reads)
            row(
                f"`status` of 500 services, {latency}",
                f"{seconds:.2f} s",
                f"its {len(reads)} reads by curl: {curl:.1f} s",
                curl / seconds,
            )


def other_registrations(nacos: Server) -> None:
    """What looking for them adds to a switch. Half of the 500 are Dubbo interfaces, whose metadata is long."""
    namespace, registry = fresh("bench"), Registry(nacos)
    registry.create_namespace(namespace, namespace)
    methods = {"methods": ",".join(f"findOrderByCriterion{n}" for n in range(25))}

    def register(n: int) -> None:
        name, labels = (
            (f"providers:shop.Api{n}::", methods | {"application": f"app-{n}"})
            if n % 2
            else (f"service-{n}", {})
        )
        for host in range(1, 5):  # all share four hosts
            version = f"v{host % 2}"
            registry.register(
                name, f"127.1.0.{host}", 1 + n, version=version, metadata=labels, namespace=namespace
            )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(register, range(500)))
    time.sleep(2)
    with Proxy(nacos, latency=0.02) as proxy:
        for server, latency in ((nacos, "loopback"), (proxy.server, "20 ms")):
            seconds: dict[tuple[str, ...], list[float]] = {(): [], ("--alone",): []}
            for _ in range(7):
                for flags, taken in seconds.items():
                    for verb in ("offline", "online"):
                        arguments = (verb, "--version", "v1", "--no-wait", "-n", namespace, *flags)
                        taken.append(finish(nacosctl.start(server, "service-0", *arguments)).seconds)
            looking, alone = map(statistics.median, seconds.values())
            row(
                f"A switch among 500 services, {latency}",
                f"{looking:.2f} s ({looking - alone:+.2f} s)",
                f"with `--alone`: {alone:.2f} s",
                alone / looking,
            )


def load_while_waiting(nacos: Server) -> None:
    rates = []
    for instances, consumers in ((4, 3), (400, 100)):
        service = fresh("orders")
        fleet.register(
            nacos, "", [(service, f"v{port % 2 + 1}", port, True) for port in range(1, instances + 1)]
        )
        with fleet.consumers(nacos, "", service, consumers), Proxy(nacos) as proxy:
            run = nacosctl.start(proxy.server, service, "offline", "--version", "v1")
            run.wait_for("unlisted callers pending")
            proxy.requests.clear()
            time.sleep(10)
            rates.append(len(proxy.requests) / 10)
            run.process.kill()
    row(
        "Requests a second in the timed wait, 400 instances and 100 consumers",
        rates[1],
        f"with 4 and 3: {rates[0]:.1f}",
        rates[1] / rates[0],
    )


def idle_companions(nacos: Server) -> None:
    """Each write of a report raises its sequence number."""
    service = fresh("orders")
    providers = spring.provider(nacos, service, "v1"), python.provider(nacos, service, "v1")
    consumers = spring.consumer(nacos, service), python.consumer(nacos, service)

    def writes() -> int:
        sides = (side("DEFAULT_GROUP", service) for side in (names.consumers, names.providers))
        return sum(part.sequence for side in sides for part in python.report_parts(nacos, side))

    with together(*providers, *consumers):
        for consumer in consumers:
            with Load(consumer.url) as load:
                load.wait_for(40)
        time.sleep(3)
        before = writes()
        time.sleep(30)
        row(
            "Writes of four idle companions, Spring and Python, in 30 s",
            writes() - before,
            f"before: {before}",
            "",
        )


def guard_memory(nacos: Server) -> None:
    """25 services side by side, since each repair takes two pushes."""
    namespace, services, registry = fresh("bench"), [f"service-{n}" for n in range(25)], Registry(nacos)
    registry.create_namespace(namespace, namespace)
    fleet.register(
        nacos, namespace, [(name, f"v{port}", port, port == 1) for name in services for port in (1, 2)]
    )
    finish(nacosctl.start(nacos, ",".join(services), "promote", "-n", namespace, "--no-wait"))
    guard = nacosctl.start(nacos, "", "guard", "-n", namespace, as_json=False)
    memory = []
    for repaired in range(25, 1001, 25):
        for name in services:
            registry.update(name, "127.0.0.1", 1, enabled=True, namespace=namespace)
        wait_until(lambda count=repaired: guard.stderr.count("v1 offline") >= count, "the repairs")  # type: ignore[misc]
        memory.append(megabytes(guard, "VmRSS"))
    guard.process.kill()
    row(
        "`guard`'s memory after 1,000 repairs",
        f"{memory[-1]:.0f} MB",
        f"after 100: {memory[3]:.0f} MB",
        memory[-1] / memory[3],
    )


def main() -> None:
    everything = (
        many_instances,
        many_consumers,
        many_services,
        other_registrations,
        load_while_waiting,
        idle_companions,
        guard_memory,
    )
    parts, kinds = chosen({part.__name__: part for part in everything}, __doc__)
    for kind in kinds:
        with Nacos(kind) as nacos, nacosctl:
            heading(f"Nacos {kind}", "Work", "nacosctl", "Yardstick", "Ratio")
            for part in parts:
                part(nacos)


if __name__ == "__main__":
    main()
