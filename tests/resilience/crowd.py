"""Twenty runs at once on one service."""

import itertools
import json
import threading

from tests.cli.shop import at
from tests.resilience.helpers import claims, journal

HOSTS = range(1, 21)


def race(shop, proxies, ready=lambda: None):
    """Every host takes itself out. One must stay, so exactly one is refused. They use the proxies in turn."""
    shop.add("v1", *HOSTS)
    ready()
    landed = []

    logins, turn = [], threading.Lock()

    def log_in_once(request):  # twenty password checks would take most of this test's time
        with turn:
            logins[:] = logins or filter(None, [request.forward()])
        return logins[0] if logins else None

    def note(request):
        landed.append(request)
        return request.forward()

    for proxy in proxies:
        proxy.on(lambda request: request.is_login, log_in_once)
        proxy.on(
            lambda r: r.is_switch or (r.is_write and r.fields.get("dataId", "").endswith("journal")), note
        )
    nodes = [proxy.server.address for proxy in proxies]
    addresses = itertools.cycle(",".join(nodes[first:] + nodes[:first]) for first in range(len(nodes)))
    runs = {
        port: shop.start(
            "offline", "--instance", at(port), "--no-wait", "--reason", str(port), "--server", next(addresses)
        )
        for port in HOSTS
    }
    codes = {port: run.wait(code=None).code for port, run in runs.items()}
    assert sorted(codes.values()) == [0] * 19 + [4], [run.stderr for run in runs.values() if run.code]
    assert shop.serving() == {port for port, code in codes.items() if code}

    # The journal is read, changed and written, so two writers at once would lose an entry.
    done = {int(entry["reason"]) for entry in journal(shop)["history"] if entry["result"] == "not waited for"}
    assert done == {port for port, code in codes.items() if not code}
    # A switch is announced in the journal, made, and signed off, with nobody else's write in between.
    under_way = None
    for request in landed:
        if request.is_switch:
            assert request.fields["port"] == under_way
        else:
            written = json.loads(request.fields["content"])
            begun = written["history"][-1]["reason"] if written.get("writing") else None
            assert None in (under_way, begun) or under_way == begun
            under_way = begun
    assert claims(shop) == []
