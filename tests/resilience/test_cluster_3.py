"""What differs on three nodes of Nacos 3. test_cluster.py has the rest."""

import pytest

from nacosctl.confirm.marks import post_mark
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.network import Access
from nacosctl.protocol import names
from nacosctl.protocol.address import parse_servers
from testbed import python as py
from testbed.cluster import Cluster, together
from testbed.load import Load
from testbed.process import wait_until
from testbed.proxy import Proxy, answer, edit
from testbed.registry import Registry
from tests.cli.shop import at
from tests.resilience.helpers import NEW, OLD

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def nodes(servers):
    servers("3.1")  # skips if this run leaves it out
    with Cluster("3.1") as cluster:
        yield cluster.nodes


@pytest.fixture
def proxies(nodes):
    with Proxy(nodes[0]) as first, Proxy(nodes[1]) as second, Proxy(nodes[2]) as third:
        yield [first, second, third]


@pytest.fixture
def shop(shops, nodes, proxies, service):
    shop = shops(nodes[0], service)
    shop.server = together(*(proxy.server for proxy in proxies))
    return shop


def serving(node, service):
    return {int(address.rpartition(":")[2]) for address in Registry(node).serving(service)}


def spread(shop, nodes, ports):
    wait_until(lambda: all(serving(node, shop.service) == ports for node in nodes), "every node to have them")
    return shop


def test_when_a_switch_ends_every_node_serves_it(shop, nodes):
    spread(shop.blue_green(), nodes, OLD)("promote")
    assert [serving(node, shop.service) for node in nodes] == [NEW] * 3
    assert [f["state"] for f in shop("doctor").json["findings"] if f["check"] == "address"] == ["ok"] * 3
    assert "not checked" not in " ".join(shop("rollback", "--server", nodes[0].address).json["notes"])


def test_reports_marks_and_subscribers_cross_nodes(shop, nodes, service):
    shop.server = together(*nodes)
    shop.env["NACOSCTL_ASSUME_AFTER"] = ""
    old, new = py.provider(nodes[1], service, "v1"), py.provider(nodes[1], service, "v2", enabled=False)
    consumer, silent = py.consumer(nodes[2], service), py.silent_subscriber(nodes[2], service)
    for app in (old, new, consumer):
        app.start()
    with old, new, consumer, Load(consumer.url) as load:
        load.wait_for(5)
        wait_until(
            lambda: [c["state"] for c in shop("status").json["consumers"]] == ["confirmed"], "the reports"
        )
        done = shop("promote", "--require-confirmed").json
        assert [row["state"] for row in done["consumers"] + done["drains"]] == ["confirmed", "drained"]
        old.stop()
        load.wait_for(20)
        assert load.failed == 0

        # On the companion's host, and on a node other than the first: only its connection id tells it apart.
        with silent:
            for address in (shop.server.address, nodes[0].address):
                states = [c["state"] for c in shop("status", "--server", address).json["consumers"]]
                assert "confirmed" in states and "assumed" in states, address


@pytest.mark.parametrize("old_route", [True, False], ids=["3.1", "as on 3.2, with no v1 routes"])
def test_a_mark_reaches_every_node_whichever_takes_it(nodes, proxies, service, old_route):
    proxies[0].on(lambda request: "/v1/" in request.path and not old_route, answer(501, "no such api"))
    nacos = Nacos(parse_servers(proxies[0].server.address), "public", Access())
    marks = {str(mark) for mark in range(1000, 7000, 1001)}
    for mark in marks:
        post_mark(nacos, Service("DEFAULT_GROUP", service), int(mark))
    signals, last = names.signals("DEFAULT_GROUP", service), Registry(nodes[2])
    wait_until(
        lambda: {row["metadata"]["mark"] for row in last.instances(signals, names.GROUP).values()} == marks,
        "the marks on another node",
    )


def test_where_no_probe_is_possible_it_says_what_was_not_checked(shop, nodes, proxies):
    """As on 3.2, through one address."""
    spread(shop.add("v1", *OLD), nodes, OLD).server = proxies[0].server
    proxies[0].on(lambda request: "/v1/" in request.path, answer(501, "no such api"))
    done, doctor = shop.start("offline", "--instance", at(1)), shop.start("doctor")
    assert "not the whole cluster" in " ".join(done.wait().json["notes"])
    assert [f["state"] for f in doctor.wait().json["findings"] if f["check"] == "cluster"] == ["warning"]


def stale(text):
    return text.replace('"enabled":false', '"enabled":true')


def is_listing(request):
    return request.path.endswith("/admin/ns/instance/list")


def test_a_node_that_disagrees_is_named(shop, nodes, proxies):
    spread(shop.add("v1", *OLD), nodes, OLD)
    proxies[2].on(is_listing, edit(stale))
    message = shop("offline", "--instance", at(1), code=8).json["error"]["message"]
    assert [proxy.server.address in message for proxy in proxies] == [False, False, True]


def test_a_node_that_hangs_costs_one_timeout(shop, nodes, proxies):
    spread(shop.blue_green(), nodes, OLD)
    hang = proxies[0].on(lambda request: hang.hits or request.is_switch, proxies[0].stall)
    assert f"{proxies[0].server.address}/nacos is down" in " ".join(shop("promote").json["notes"])
    assert serving(nodes[1], shop.service) == NEW
