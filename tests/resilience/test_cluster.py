"""Nacos as it is run in production: three nodes of 2.x with a database and a login, behind one address.

The tests share the cluster. Those that damage it come last.
"""

import contextlib
import json
import re
import signal
import uuid
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from testbed import python as py
from testbed.cli import Nacosctl
from testbed.cluster import SWITCH_EXPIRY, Cluster, together
from testbed.load import Load
from testbed.process import wait_until
from testbed.proxy import Proxy, before, edit
from testbed.registry import Registry
from testbed.together import together as started
from tests.cli.shop import Shop, at
from tests.resilience.crowd import race
from tests.resilience.helpers import NEW, OLD, is_switch, journal

pytestmark = pytest.mark.servers

RACES = 3  # benchmarks/cluster.py runs 100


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
def proxies(cluster):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Proxy(node)) for node in cluster.nodes]


def notes(run):
    return " ".join(run.json["notes"])


def findings(run, check):
    return [(row["state"], row["message"]) for row in run.json["findings"] if row["check"] == check]


def publish_a_change(shop, registries):
    """As any instance that comes or goes does. Only then does a list show that a switch was deleted."""
    shop.add("bystander", 99, enabled=False)
    wait_until(lambda: all(at(99) in one.instances(shop.service) for one in registries), "new lists")


def is_gathering(request):
    return request.path.endswith("/subscribers") and "aggregation" not in request.fields


def test_companions_on_every_node_confirm_and_say_goodbye(shop, cluster, proxies, service):
    first, second, third = cluster.balancer.sticky
    shop.env |= {"NACOSCTL_ASSUME_AFTER": "", "NACOSCTL_REQUIRE_CONFIRMED": "true"}
    old, new = py.provider(first, service, "v1"), py.provider(second, service, "v2", enabled=False)
    holder, leaver = py.consumer(second, service), py.consumer(third, service)
    with started(old, new, holder, leaver):
        with Load(leaver.url) as load:
            load.wait_for(5)
            for node in cluster.nodes:
                wait_until(partial(has_all_reports, node, service, 2, 2), "the reports to spread")
            done = shop("promote")
            load.wait_for(5)
        assert load.failed == 0
        assert [row["state"] for row in done.json["consumers"]] == ["confirmed"] * 2
        assert [row["state"] for row in done.json["drains"]] == ["drained"]
        assert "cluster at" in done.stderr and "not checked" not in notes(done)

        # As when the third node answers the second with an error.
        proxies[1].on(is_gathering, lambda r: replace(r, target=f"{r.target}&aggregation=false").forward())
        shop("rollback", "--no-wait", env={"NACOSCTL_REQUIRE_CONFIRMED": ""})
        refused = shop("promote", "--version", "v2", "--server", proxies[1].server.address, code=4)
        assert "lacks a companion" in refused.error

        # One holds the next switch up. The other ends cleanly meanwhile, and nacosctl hears of it by another node.
        holder.process.freeze()
        again = shop.start("promote", "--version", "v2", "--server", first.address, "--all-nodes")
        again.wait_for("confirmed after")
        leaver.process.stop()
        holder.process.thaw()
        assert [row["state"] for row in again.wait().json["consumers"]] == ["confirmed"]


def has_all_reports(node, service, providers, consumers):
    reports = py.provider_reports(node, service), py.consumer_reports(node, service)
    return tuple(map(len, reports)) == (providers, consumers)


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


def test_a_subscriber_list_that_may_be_incomplete_is_no_proof(shop, cluster, proxies, service):
    first, second, _ = cluster.balancer.sticky

    def promote(server, *more):
        return shop.start("promote", "--require-confirmed", "--dry-run", "--server", server.address, *more)

    def crowded(text):
        """Later versions gather 1,000 rows a node, and count in services whose names contain this one's."""
        rows = json.loads(text)["subscribers"]
        rows += [rows[0] | {"serviceName": f"DEFAULT_GROUP@@{service}-{number}"} for number in range(1000)]
        return json.dumps({"subscribers": rows, "count": len(rows)})

    proxies[0].on(is_gathering, edit(crowded))
    with started(py.provider(first, service, "v1"), py.consumer(first, service)):
        shop.add("v2", 2, enabled=False)
        whole, cut = promote(first), promote(proxies[0].server)
        assert whole.wait() and "cuts a long list" in cut.wait(4).error

        with py.silent_subscriber(second, service):
            sticky, *others = promote(first), promote(first, "--all-nodes"), promote(cluster.balancer.server)
            assert re.search("did not gather|it has no companion", sticky.wait(4).error)
            for run in others:
                assert "it has no companion" in run.wait(4).error and "did not gather" not in run.error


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


@pytest.fixture(scope="module")
def forgotten(cluster, registries):
    """Services whose live version registered offline, and whose switches Nacos has set out to delete.

    They sit out the long waits together. The balancer restarts under all but `redeployed`, and only
    `with_companion` has the companion.
    """
    balancer, bare = cluster.balancer.server, ("checked", "retired", "guarded", "by_hand")
    with contextlib.ExitStack() as stack:
        nacosctl = stack.enter_context(Nacosctl())
        shops = {}
        for name in (*bare, "with_companion", "redeployed"):
            shop = shops[name] = Shop(cluster.nodes[0], f"orders-{uuid.uuid4().hex[:10]}", nacosctl)
            shop.add("v1", 2, settle=False).server = balancer
            shop.env["NACOSCTL_SWITCH_EXPIRY"] = f"{SWITCH_EXPIRY}s"
        found = SimpleNamespace(**shops)

        def all_list(shop, **versions):
            def shown(registry):
                return {
                    row["metadata"]["version"]: row["port"]
                    for row in registry.instances(shop.service).values()
                }

            wait_until(lambda: all(shown(one) == versions for one in registries), "every node to list them")

        last = py.stock_provider(cluster.nodes[0], found.redeployed.service, "v0", port=3)
        held = py.stock_provider(
            balancer, ",".join(shops[name].service for name in bare), "v2", port=3, enabled=False
        )
        found.companion = py.provider(balancer, found.with_companion.service, "v2", enabled=False)
        stack.enter_context(started(last, held, found.companion))
        all_list(found.redeployed, v0=3, v1=2)
        found.redeployed("promote", "--version", "v1")
        runs = {
            name: shop.start("online" if name == "by_hand" else "promote", "--version", "v2")
            for name, shop in shops.items()
            if name != "redeployed"
        }

        # The other nodes count down from here to deleting whatever switch that address has.
        newcomer = py.stock_provider(cluster.nodes[1], found.redeployed.service, "v2", port=3, enabled=False)
        stack.enter_context(newcomer)
        last.stop()
        all_list(found.redeployed, v1=2, v2=3)
        runs["redeployed"] = found.redeployed.start("promote", "--version", "v2")
        found.notes = {name: notes(run.wait()) for name, run in runs.items()}
        found.progress = {name: run.stderr for name, run in runs.items()}
        for shop in shops.values():
            shop.remove(2)

        cluster.balancer.restart()
        for shop in shops.values():
            port = found.companion.port if shop is found.with_companion else 3
            wait_until(partial(cluster.deleted_switches, shop.service, port), "Nacos to delete the switch")
        yield found


def lists_show(registries, shop, *ports):
    wanted = [set(map(at, ports))] * 3
    wait_until(lambda: [one.serving(shop.service) for one in registries] == wanted, f"lists of {ports}")


def test_a_version_deployed_offline_on_the_port_of_the_last_stays_online(forgotten, registries):
    assert "only while Nacos keeps" in forgotten.notes["redeployed"]
    forgotten.redeployed("status", "--check")
    lists_show(registries, forgotten.redeployed, 3)


def test_online_waits_out_the_same_window_as_promote(forgotten):
    assert all("may delete a switch" in forgotten.progress[name] for name in ("by_hand", "redeployed"))


def test_with_the_companion_a_version_does_not_depend_on_its_switch(forgotten, registries):
    assert "only while Nacos keeps" not in forgotten.notes["with_companion"]
    publish_a_change(forgotten.with_companion, registries)
    lists_show(registries, forgotten.with_companion, forgotten.companion.port)


def test_a_check_sees_through_a_stale_list_and_guard_puts_the_version_back(forgotten, registries):
    shop = forgotten.checked
    lists_show(registries, shop, 3)
    assert "Nacos has dropped" in shop("status", "--check", code=9).error
    lists_show(registries, shop)
    assert "no other instance serves" in shop("retire", code=4).error
    shop("guard", "--once")
    lists_show(registries, shop, 3)


def test_retire_puts_a_dropped_switch_back_before_it_decides(forgotten, registries):
    assert "no other instance serves" not in forgotten.retired("retire", code=4).error  # it is on standby
    publish_a_change(forgotten.retired, registries)
    lists_show(registries, forgotten.retired, 3)


def test_a_running_guard_keeps_the_version_online_and_a_restart_makes_no_noise(
    forgotten, cluster, registries
):
    shop = forgotten.guarded
    guard = shop.start("guard", as_json=False)
    guard.wait_for("Guarding 1 service")
    asked = ("GET", "/v1/ns/service/subscribers", {"serviceName": shop.service, "aggregation": False})
    wait_until(lambda: any(one.api.call(*asked)["count"] for one in registries), "guard to subscribe")
    deleted = cluster.deleted_switches(shop.service, 3)
    cluster.balancer.restart()
    wait_until(
        lambda: cluster.deleted_switches(shop.service, 3) > deleted, "Nacos to delete the switch again"
    )
    publish_a_change(shop, registries)
    lists_show(registries, shop, 3)
    guard.process.send_signal(signal.SIGTERM)
    guard.wait(code=143)
    assert not re.search("Traceback|asyncio|Task |left as it is", guard.stderr)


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
