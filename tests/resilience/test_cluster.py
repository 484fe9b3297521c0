"""Nacos as it is run in production: three nodes of 2.x with a database and a login, behind one address.

The tests share the cluster. Those that damage it come last.
"""

import contextlib
import signal
import time

import pytest

from testbed import python as py
from testbed.cluster import SWITCH_EXPIRY, Cluster, together
from testbed.load import Load
from testbed.process import wait_until
from testbed.proxy import Proxy, before, edit
from testbed.registry import Registry
from tests.cli.shop import at
from tests.resilience.crowd import race
from tests.resilience.helpers import NEW, OLD, is_switch, journal

pytestmark = pytest.mark.servers

RACES = 4


@pytest.fixture(scope="module")
def cluster(servers):
    servers("2.0")  # skips if this run leaves it out
    with Cluster("2.0") as cluster:
        yield cluster


@pytest.fixture(scope="module")
def registries(cluster):
    return [Registry(node) for node in cluster.nodes]


@pytest.fixture
def shop(shops, cluster, service):
    """nacosctl knows only the balancer."""
    shop = shops(cluster.nodes[0], service)
    shop.server = cluster.balancer.server
    shop.env["NACOSCTL_SWITCH_EXPIRY"] = f"{SWITCH_EXPIRY}s"
    return shop


@pytest.fixture
def serving(registries, service):
    """The ports that each node gives to consumers."""
    return lambda nodes=(0, 1, 2): [
        {int(address.rpartition(":")[2]) for address in registries[n].serving(service)} for n in nodes
    ]


@pytest.fixture
def spread(serving):
    return lambda *ports: wait_until(lambda: serving() == [set(ports)] * 3, f"every node to serve {ports}")


@pytest.fixture
def registered(registries, service):
    def shows(registry, port, version):
        return registry.instances(service).get(at(port), {}).get("metadata") == {"version": version}

    return lambda *instance: wait_until(
        lambda: all(shows(one, *instance) for one in registries), "every node to list it"
    )


@pytest.fixture
def proxies(cluster):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Proxy(node)) for node in cluster.nodes]


def notes(run):
    return " ".join(run.json["notes"])


def findings(run, check):
    return [(row["state"], row["message"]) for row in run.json["findings"] if row["check"] == check]


def publish_a_change(shop):
    """As any instance that comes or goes does. Only then does a list show that a switch was deleted."""
    shop.add("bystander", 99, enabled=False)
    time.sleep(2)  # to reach the other nodes, which nothing shows
    shop.remove(99)


def test_companions_on_every_node_confirm_and_say_goodbye(shop, cluster, service, record_property):
    first, second, third = cluster.balancer.sticky
    shop.env["NACOSCTL_ASSUME_AFTER"] = ""
    old, new = py.provider(first, service, "v1"), py.provider(second, service, "v2", enabled=False)
    consumer, leaver = py.consumer(third, service), py.consumer(third, service)
    for app in (old, new, consumer, leaver):
        app.start()
    with old, new, consumer, leaver, Load(consumer.url) as load:
        load.wait_for(5)
        wait_until(
            lambda: [c["state"] for c in shop("status").json["consumers"]] == ["confirmed"] * 2, "the reports"
        )
        done = shop("promote", "--require-confirmed")
        record_property("promote_seconds", round(done.seconds, 2))
        assert [row["state"] for row in done.json["consumers"]] == ["confirmed"] * 2
        assert [row["state"] for row in done.json["drains"]] == ["drained"]
        assert "cluster at" in done.stderr and "not checked" not in notes(done)

        # It misses the switch, and then ends cleanly on another node than the one that nacosctl reads.
        leaver.process.freeze()
        shop.server = first
        back = shop.start("rollback", "--require-confirmed", "--timeout", "40s")
        back.wait_for("Waiting for consumers")
        leaver.process.stop()
        back.wait()
        load.wait_for(20)
        assert load.failed == 0


def test_two_runs_at_once_never_empty_a_service(shop, serving, spread):
    shop.add("v1", 1, 2)
    for _ in range(RACES):
        spread(1, 2)
        runs = {port: shop.start("offline", "--instance", at(port), "--no-wait") for port in (1, 2)}
        codes = {run.wait(None).code: port for port, run in runs.items()}
        assert set(codes) == {0, 4}, [run.stdout for run in runs.values()]
        spread(codes[4])
        shop("online", "--instance", at(codes[0]), "--no-wait")


def test_the_lease_holds_across_nodes(shop, proxies, spread):
    race(shop, proxies, lambda: spread(*range(1, 21)))


def test_a_subscriber_list_that_may_be_cut_short_is_no_proof(shop, cluster, service):
    first, second, _ = cluster.balancer.sticky
    shop.server = first
    old, new = py.provider(first, service, "v1"), py.provider(first, service, "v2", enabled=False)
    consumer = py.consumer(first, service)
    # Nacos counts these in, since their services' names contain this one's.
    crowd = py.silent_subscriber(second, ",".join(f"{service}-{number}" for number in range(1100)))
    for app in (old, new, consumer, crowd):
        app.start()
    with old, new, consumer, crowd:
        assert "cuts a long list" in shop("promote", "--require-confirmed", code=4).error
        with py.silent_subscriber(second, service):
            refusal = shop("promote", "--require-confirmed", "--all-nodes", code=4).error
            assert "it has no companion" in refusal and "cuts a long list" not in refusal


def test_only_a_named_host_gets_the_password(shop, cluster, spread):
    shop.add("v1", 1, 2)
    spread(1, 2)
    for allowed in ([], ["--all-nodes"]):
        requests = shop("offline", "--instance", at(1), "--verbose", *allowed).stderr.splitlines()
        to_nodes = [line for line in requests if any(f"//{n.address}/" in line for n in cluster.nodes)]
        assert all("GET " in line for line in to_nodes)
        lists = [line for line in to_nodes if "/catalog/instances" in line and line.endswith(" 200")]
        assert all(any(node.address in line for line in lists) for node in cluster.nodes) == bool(allowed)
        assert bool(to_nodes) == bool(allowed)


def test_a_node_that_falls_back_starts_the_wait_again(shop, proxies, spread):
    shop.add("v1", *OLD).server = together(*(proxy.server for proxy in proxies))
    spread(*OLD)
    shop("offline", "--instance", at(1))
    mark = journal(shop)["mark"]
    stale = edit(lambda text: text.replace('"enabled":false', '"enabled":true'))
    proxies[2].on(lambda request: request.path.endswith("/catalog/instances"), stale, times=2)
    shop("offline", "--instance", at(1))
    assert journal(shop)["mark"] > mark


def test_a_version_deployed_offline_on_the_port_of_the_last_stays_online(
    shop, cluster, service, spread, registered
):
    first, second, _ = cluster.balancer.sticky
    with py.stock_provider(first, service, "v0", port=1):
        shop.add("v1", 2)
        spread(1, 2)
        shop("promote", "--version", "v1")
    # The other nodes now count down to deleting whatever switch that address has.
    with py.stock_provider(second, service, "v2", port=1, enabled=False):
        registered(1, "v2")
        done = shop("promote", "--version", "v2")
        assert "only while Nacos keeps" in notes(done)
        time.sleep(max(SWITCH_EXPIRY + 2 - done.seconds, 0))
        shop.remove(2)
        publish_a_change(shop)
        spread(1)
        shop("status", "--check")


@pytest.fixture
def held_by_its_switch(shop, cluster, service, serving, registered):
    """v2 is live, registered offline, and has no companion. Gives what makes Nacos delete its switch."""
    shop.env["NACOSCTL_SWITCH_EXPIRY"] = "2s"
    with py.stock_provider(cluster.balancer.server, service, "v2", port=3, enabled=False):
        shop.add("v1", 1)
        registered(3, "v2")
        shop("promote", "--version", "v2")

        def drop_unseen():
            deleted = cluster.deleted_switches(service)
            cluster.balancer.restart()
            wait_until(lambda: cluster.deleted_switches(service) > deleted, "Nacos to delete the switch")
            registered(3, "v2")
            if serving() == [{3}] * 3:
                return True
            shop("online", "--version", "v2")  # it came back so late that the lists show the loss
            return False

        yield lambda: wait_until(drop_unseen, "the lists to hide a deleted switch", timeout=200)


def test_a_switch_that_nacos_has_dropped_is_seen_and_put_back(shop, held_by_its_switch, serving, spread):
    held_by_its_switch()
    assert "Nacos has dropped" in shop("status", "--check", code=9).error
    assert "no other version serves" in shop("retire", code=4).error
    shop("guard", "--once")
    spread(3)

    held_by_its_switch()
    assert "no other version serves" not in shop("retire", code=4).error  # it is on standby
    publish_a_change(shop)
    assert serving() == [{3}] * 3

    guard = shop.start("guard", as_json=False)
    guard.wait_for("Guarding 1 service")
    held_by_its_switch()
    publish_a_change(shop)
    spread(3)
    guard.process.send_signal(signal.SIGTERM)
    guard.wait(code=143)
    assert "Traceback" not in guard.stderr and "asyncio" not in guard.stderr


def test_a_node_that_takes_no_switches_is_named(shop, cluster, spread, serving):
    shop.add("v1", 1, 2)
    spread(1, 2)
    healthy, _, behind = cluster.balancer.sticky
    name, shop.server = cluster.nodes[2].address, healthy
    assert [state for state, _ in findings(shop("doctor"), "cluster")] == ["ok"]
    with cluster.without_switches(cluster.nodes[2]):
        assert f"{name} answers, but takes no switches" in shop("offline", "--instance", at(1), code=8).error
        assert serving() == [{2}, {2}, {1, 2}]
        # That node still lists the first as online.
        assert (
            "no healthy instance"
            in shop("offline", "--instance", at(2), "--server", behind.address, code=4).error
        )

        listed = together(*cluster.nodes).address
        again, check, check_listed, doctor = (
            shop.start("offline", "--instance", at(1)),
            shop.start("status", "--check"),
            shop.start("status", "--check", "--server", listed),
            shop.start("doctor"),
        )
        assert name in again.wait(3).error and name in check.wait(9).error and name in doctor.wait(3).stdout
        assert f"{name}/nacos serves {at(1)}, {at(2)}" in check_listed.wait(9).error
    shop("offline", "--instance", at(1))
    spread(2)


def test_a_frozen_node_does_not_fail_a_switch(shop, cluster, spread, serving):
    shop.add("v1", 1, 2, 3).add("v2", 4, 5, 6)  # each node owns some of these addresses
    spread(1, 2, 3, 4, 5, 6)
    frozen = cluster.nodes[2]
    frozen.process.freeze()
    try:
        done = shop("promote", "--version", "v2", "--server", cluster.balancer.sticky[0].address)
        assert frozen.address in notes(done) and serving((0, 1)) == [{4, 5, 6}] * 2
        back = shop("rollback", "--server", together(*cluster.nodes).address)
        assert frozen.address in notes(back) and serving((0, 1)) == [{1, 2, 3}] * 2
        assert not any(node.address in notes(done) + notes(back) for node in cluster.nodes[:2])
    finally:
        frozen.process.thaw()
    cluster.wait_until_whole()


def test_a_switch_finishes_while_the_node_in_use_is_killed(shop, cluster, proxies, spread, serving):
    shop.add("v1", *OLD).add("v2", *NEW).server = together(*(proxy.server for proxy in proxies))
    spread(*OLD, *NEW)
    proxies[0].on(is_switch, before(cluster.nodes[0].stop), skip=1, times=1)
    assert f"{proxies[0].server.address}/nacos is down" in notes(shop("promote", "--version", "v2"))
    assert serving((1, 2)) == [NEW] * 2


def test_a_database_that_is_down_is_named(nacosctl, cluster, service):
    cluster.database.process.kill()
    failed = nacosctl(cluster.balancer.sticky[1], service, "offline", "--instance", at(1), code=3)
    assert "cannot reach its database" in failed.error
