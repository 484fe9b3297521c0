"""The agent: what it adds to a start, and releases of a system that has nothing else."""

import statistics
import time

from benchmarks.measure import chosen, finish, fresh, heading, row, spread
from benchmarks.starter_overhead import cpu_seconds
from testbed import agent, spring
from testbed.cli import Nacosctl
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.server import Server
from testbed.shop import Shop, Stream

RELEASES = 10
STARTS = 7
STANDING = 5  # in place of a minute, which each release would have to sit out first


def releases(nacos: Server) -> None:
    seconds, standing = [], {"nacosctl.standing-stream-after": f"{STANDING}s"}
    with (
        Nacosctl() as nacosctl,
        Shop(nacos, standing) as shop,
        Stream(shop.url("orders", "events")) as stream,
    ):
        live = shop.first
        with (
            Load(shop.url("storefront"), 20, limit=3600) as far,
            Load(shop.url("orders"), 20, limit=3600) as near,
        ):
            for number in range(2, RELEASES + 2):
                new = shop.deploy(f"v{number}").ready()
                shop.greet(f"hello-{number}")
                stream.until_from(f"v{number - 1}", STANDING + 3)
                promote = nacosctl.start(nacos, "orders", "promote", "--require-confirmed", env=shop.env)
                seconds.append(finish(promote).seconds)
                live.process.kill()
                live = new
                far.wait_for(20)
    heading(f"{RELEASES} releases of the shop", "Seconds", "Each", "Failed calls", "Calls")
    each = ", ".join(f"{one:.2f}" for one in seconds)
    row(spread(seconds), each, far.failed + near.failed, far.total + near.total)


def start_up(nacos: Server) -> None:
    """The cases take turns, so that a noisy machine slows all. The JVM's flags are its defaults."""
    cases = {"Stock": None, "The agent, with `nacosctl.enabled=false`": False, "The agent": True}
    starts: dict[str, list[tuple[float, float]]] = {case: [] for case in cases}
    for _ in range(STARTS):
        for case, enabled in cases.items():
            starts[case].append(_one_start(nacos, enabled))
    heading("Starting a fat jar", "", "Seconds", "Added", "CPU seconds", "Added")
    for case, own in starts.items():
        cells = []
        for measure in 0, 1:
            added = [this[measure] - stock[measure] for this, stock in zip(own, starts["Stock"], strict=True)]
            cells += [spread([this[measure] for this in own]), f"{statistics.median(added):+.2f}"]
        row(case, *cells)


def _one_start(nacos: Server, enabled: bool | None) -> tuple[float, float]:
    app = spring.provider(nacos, fresh("orders"), "v1", starter=False)
    app.jvm_flags, app.as_fat_jar = [], True
    if enabled is not None:
        agent.attach(app, fat_jar=True).properties["nacosctl.enabled"] = enabled
    began = time.monotonic()
    try:
        app.start()
        while "Started Sample in" not in app.process.log():  # more often than `started` looks
            if not app.running:
                app.started()
            time.sleep(0.02)
        return time.monotonic() - began, cpu_seconds(app)
    finally:
        app.close()


def main() -> None:
    parts, kinds = chosen({"releases": releases, "start-up": start_up}, __doc__)
    with Nacos(kinds[-1]) as nacos:
        for part in parts:
            part(nacos)


if __name__ == "__main__":
    main()
