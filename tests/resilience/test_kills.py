"""A kill loses nothing: SIGKILL after each write in turn, then a rerun or a rollback from a clean machine."""

import signal

import pytest

from nacosctl.engine.reader import Scope
from nacosctl.flows import cleanup
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.network import Access
from nacosctl.protocol.address import parse_servers
from tests.resilience.helpers import NEW, OLD, intent, is_lease, journal, side_by_side


def killed_after(shop, number, arguments):
    """Runs the command until its write `number` has landed. Later ones, though on their way, never do."""
    run = None

    def kill(request):
        request.forward()
        run.process.kill()

    shop.proxy.on(lambda request: request.is_write, kill, skip=number - 1, times=1)
    shop.proxy.on(lambda request: request.is_write, shop.proxy.stall, skip=number - 1)
    run = shop.start(*arguments)
    run.wait(code=None)
    shop.proxy.faults.clear()
    return run.code == -signal.SIGKILL


def unlock(shop):
    """What `nacosctl unlock` does, without a process for each of a hundred kills."""
    server = shop.registry.nacos
    nacos = Nacos(
        parse_servers(server.address), "public", Access(server.username or "", server.password or "")
    )
    cleanup.unlock(nacos, Scope(Service("DEFAULT_GROUP", shop.service)), dry_run=False)


def fewest_online(landed):
    online, fewest = set(OLD), len(OLD)
    for request in landed:
        (online.add if request.fields["enabled"] == "true" else online.discard)(int(request.fields["port"]))
        fewest = min(fewest, len(online))
    return fewest


@pytest.mark.parametrize(
    ("kind", "command", "least_kills"),
    [("2.0", "promote", 25), ("1.4", "promote --steps 66", 30), ("r-nacos", "rollback", 10)],
)
def test_a_kill_after_each_write(open_shop, kind, command, least_kills):
    arguments = command.split()

    def ready():
        shop = open_shop(kind).add("v1", *OLD, weight=7, settle=False).add("v2", *NEW, enabled=False)
        shop.env["NACOSCTL_PIPELINE"] = "41"  # so that the rerun is a retry, also of a run that had finished
        if command == "rollback":
            shop("promote")
        return shop

    rehearsal = ready()
    rehearsal.proxy.requests.clear()
    rehearsal(*arguments)
    sent = [request for request in rehearsal.proxy.requests if request.is_write]
    # A write to the lease leaves instances and record as the write before it did, so those are tried once.
    points = [number for number, request in enumerate(sent, 1) if not is_lease(request)]
    cases = [(number, arguments) for number in (range(1, len(sent) + 1) if command == "promote" else points)]
    if command != "rollback":
        cases += [(number, ["rollback", "--version", "v2"]) for number in points]

    def case(point):
        number, recovery = point
        shop = ready()
        was_killed = killed_after(shop, number, arguments)
        unlock(shop)
        shop(*recovery)

        live, weights = ("v1", OLD) if recovery[0] == "rollback" else ("v2", NEW), {1: 7, 2: 7, 3: 1, 4: 1}
        assert (shop.serving(), shop.weights()) == (live[1], weights), point
        assert [version for version, state in intent(shop).items() if state in ("live", "canary")] == [
            live[0]
        ]
        assert journal(shop)["release"]["phase"] in ("done", "rolled-back"), point
        assert not journal(shop).get("writing"), point
        landed = [r for r in shop.proxy.requests if r.is_switch and r not in shop.proxy.stalled]
        assert fewest_online(landed) >= len(OLD), point
        return was_killed

    assert sum(side_by_side(case, cases, width=6)) >= least_kills
