"""Every command as a whole process, at three sizes, on loopback and with 20 ms added to each request."""

import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks import fleet
from benchmarks.measure import Cost, chosen, finish, fresh, heading, row, timed
from testbed.cli import Nacosctl
from testbed.nacos import Nacos
from testbed.proxy import Proxy
from testbed.registry import Registry
from testbed.server import Server

# Services in the namespace; instances and consumers of the one that is switched. The others have 4 instances.
SIZES = {"small": (1, 4, 3), "usual": (50, 40, 30), "large": (500, 400, 300)}
ROUNDS = 3
# In an order that ends where it began. The cheap instances have no companion, so the timed wait is set to 0.
COMMANDS = (
    "list",
    "status",
    "status --all",
    "wait --ready --version v2",
    "promote --version v2",
    "wait --drained --version v1",
    "retire",
    "rollback",
    "online --version v2",
    "weight --version v2 2",
    "offline --version v2",
    "history",
    "guard --once",
    "doctor",
    "unlock",
    "forget",
)
nacosctl = Nacosctl()


def measure(size: str, nacos: Server) -> None:
    services, instances, consumers = SIZES[size]
    namespace, service = fresh("bench"), "orders"
    Registry(nacos).create_namespace(namespace, namespace)
    others = [(f"other-{n}", "v1", port, True) for n in range(services - 1) for port in range(1, 5)]
    own = [(service, f"v{port % 2 + 1}", port, port % 2 == 0) for port in range(1, instances + 1)]
    fleet.register(nacos, namespace, [*others, *own])
    env = {"NACOS_NAMESPACE": namespace, "NACOSCTL_ASSUME_AFTER": "0"}

    def run(server: Server, command: str, turn: int) -> Cost:
        if command.startswith("weight"):
            command = f"{command[:-1]}{turn + 2}"
        arguments = command.split()
        return finish(
            nacosctl.start(server, service, *arguments, env=env, as_json=False),
            4 * (arguments[0] == "retire"),
        )

    with fleet.consumers(nacos, namespace, service, consumers), Proxy(nacos, latency=0.02) as proxy:
        direct = _rounds(partial(run, nacos), 0)
        counts: dict[str, int] = {}

        def counted(command: str, turn: int) -> Cost:
            proxy.requests.clear()
            cost = run(proxy.server, command, turn)
            counts[command] = len(proxy.requests)
            return cost

        delayed = _rounds(counted, ROUNDS)
    title = f"Nacos {nacos.kind}, {size}: {services} services, {instances} instances, {consumers} consumers"
    heading(title, "Command", "Seconds", "With 20 ms", "Requests", "MB")
    for command in COMMANDS:
        memory = max(cost.megabytes for cost in direct[command])
        row(
            f"`{command}`",
            _median(direct[command]),
            _median(delayed[command]),
            counts[command],
            round(memory),
        )


def _rounds(run: Callable[[str, int], Cost], first: int) -> dict[str, list[Cost]]:
    costs: dict[str, list[Cost]] = {command: [] for command in COMMANDS}
    for turn in range(first, first + ROUNDS):
        for command in COMMANDS:
            costs[command].append(run(command, turn))
    return costs


def _median(costs: Sequence[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def start_up(nacos: Server) -> None:
    service = fresh("orders")
    fleet.register(nacos, "", [(service, "v1", port, True) for port in range(1, 5)])
    runs: dict[str, Callable[[], float]] = {
        "importing typer, rich and httpx": lambda: timed(
            [sys.executable, "-c", "import typer, rich.console, httpx"]
        ),
        **{
            f"`{command}`": partial(
                lambda c: finish(nacosctl.start(nacos, service, c, as_json=False)).seconds, command
            )
            for command in ("--help", "list", "status")
        },
    }
    rounds = [[run() for run in runs.values()] for _ in range(21)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    heading(f"Nacos {nacos.kind}: start-up", "", "ms", "Times the import")
    for name, median in zip(runs, medians, strict=True):
        row(name, round(median * 1000), median / medians[0])


def main() -> None:
    parts, kinds = chosen({"start-up": start_up} | {size: partial(measure, size) for size in SIZES}, __doc__)
    for kind in kinds:
        with Nacos(kind) as nacos, nacosctl:
            for part in parts:
                part(nacos)


if __name__ == "__main__":
    main()
