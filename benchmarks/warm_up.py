"""Latency while a cold JVM takes over from a warm one, with and without --warm-up."""

import statistics
import time

from benchmarks.measure import chosen, fresh, heading, row, spread
from testbed import spring
from testbed.cli import Nacosctl
from testbed.load import Call, Load
from testbed.nacos import Nacos
from testbed.server import Server

RELEASES = 3
RAMP = 30
WINDOW = RAMP + 15  # both cases are measured for this long, from the start of promote
RATE, CALLERS = 300, 32


def latency(nacos: Server) -> None:
    """The cases take turns, so that a noisy machine slows both. The JVMs' flags are their defaults."""
    service = fresh("orders")
    cases = {"At once": 0, f"`--warm-up {RAMP}s`": RAMP}
    windows: dict[str, list[list[Call]]] = {case: [] for case in cases}
    live, consumer = _provider(nacos, service, 0), spring.consumer(nacos, service)
    consumer.jvm_flags = []
    try:
        live.start().ready()
        with consumer, Nacosctl() as nacosctl, Load(consumer.url, RATE, CALLERS, limit=3600) as load:
            load.wait_for(RATE * WINDOW, timeout=600)
            for number, case in enumerate([*cases] * RELEASES, 1):
                old, live = live, _provider(nacos, service, number)
                with old:
                    live.start().ready()
                    began = time.monotonic()
                    nacosctl(nacos, service, "promote", "--warm-up", str(cases[case]))
                    time.sleep(max(began + WINDOW - time.monotonic(), 0))
                    load.wait_for(CALLERS)
                windows[case].append([call for call in load.calls if 0 <= call.started - began < WINDOW])
    finally:
        live.close()
    title = f"Milliseconds a call, in the {WINDOW} s from promote, at {RATE} calls a second"
    heading(title, "", "Median", "99th percentile", "99.9th", "Slowest", "Failed calls", "Calls")
    for case, own in windows.items():
        each = [sorted(1000 * (call.ended - call.started) for call in window) for window in own]
        cuts = [[*statistics.quantiles(one, n=1000), one[-1]] for one in each]
        cells = [spread([one[index] for one in cuts]) for index in (499, 989, 998, -1)]
        row(case, *cells, sum(not call.ok for window in own for call in window), sum(map(len, own)))


def _provider(nacos: Server, service: str, number: int) -> spring.Sample:
    app = spring.provider(nacos, service, f"v{number}", enabled=number == 0)
    app.jvm_flags = []
    return app


def main() -> None:
    parts, kinds = chosen({"latency": latency}, __doc__)
    with Nacos(kinds[-1]) as nacos:
        for part in parts:
            part(nacos)


if __name__ == "__main__":
    main()
