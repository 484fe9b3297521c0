"""Three nodes of Nacos 2.0 with MariaDB and a login, behind nginx: how long a switch takes, and whether a race is safe."""

import argparse
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import finish, fresh, heading, row, spread
from testbed import python as py
from testbed.cli import Nacosctl
from testbed.cluster import Cluster
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together

SWITCHES = 10
RACES = 100
SIDE_BY_SIDE = 5
nacosctl = Nacosctl()


def promote(cluster: Cluster) -> None:
    """nacosctl knows only the balancer. Each node has a consumer, and two have a provider."""
    service, nodes = fresh("orders"), cluster.balancer.sticky
    providers = py.provider(nodes[0], service, "v1"), py.provider(nodes[1], service, "v2", enabled=False)
    consumers = [py.consumer(node, service) for node in nodes]
    times: dict[str, list[float]] = {"promote": [], "rollback": []}
    with together(*providers, *consumers), Load(consumers[2].url, limit=3600) as load:
        wait_until(
            lambda: all(len(py.consumer_reports(node, service)) == len(consumers) for node in cluster.nodes),
            "the reports to reach every node",
        )
        for _ in range(SWITCHES):
            for verb in times:
                load.wait_for(40)
                run = nacosctl.start(
                    cluster.balancer.server, service, verb, "--version", "v2", "--require-confirmed"
                )
                times[verb].append(finish(run).seconds)
    heading(f"{SWITCHES} rounds on a cluster: {load.failed} failed calls of {load.total}", "", "Seconds")
    for verb, seconds in times.items():
        row(f"`{verb}`", spread(seconds))


def races(cluster: Cluster) -> None:
    """Both instances of a service take themselves offline at once, through the balancer."""
    registries = [Registry(node) for node in cluster.nodes]

    def race(service: str) -> str:
        def settle(serving: set[str]) -> None:
            wait_until(
                lambda: all(one.serving(service) == serving for one in registries), f"{serving} to serve"
            )

        for port in (1, 2):
            registries[0].register(service, "127.0.0.1", port, version="v1")
        settle(addresses := {"127.0.0.1:1", "127.0.0.1:2"})
        server = cluster.balancer.server
        runs = {
            one: nacosctl.start(server, service, "offline", "--instance", one, "--no-wait")
            for one in addresses
        }
        codes = {one: run.wait(None).code for one, run in runs.items()}
        settle({one for one, code in codes.items() if code != 0})
        return " and ".join(sorted(map(str, codes.values())))

    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        outcomes = Counter(pool.map(race, [fresh("orders") for _ in range(RACES)]))
    heading(f"{RACES} races of two `offline --instance`", "Exit codes", "Times")
    for codes, times in outcomes.items():
        row(codes, times)
    if outcomes["0 and 0"]:
        raise SystemExit("A race has emptied the service.")


def main() -> None:
    parts = {"promote": promote, "races": races}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    names = parser.parse_args().only
    with Cluster("2.0") as cluster, nacosctl:
        for name in names:
            parts[name](cluster)


if __name__ == "__main__":
    main()
