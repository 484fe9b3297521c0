"""What servers do that users have been caught by."""

import itertools
import re
from dataclasses import replace

import pytest

from testbed import python as py
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.proxy import answer, before, edit
from tests.cli.shop import IP, at
from tests.resilience.helpers import NEW, OLD, set_protect_threshold, writes


def test_an_instance_that_vanishes_before_its_write_is_reported_and_gets_no_override(shop, proxied):
    proxied(shop).add("v1", 1, 2, 5, settle=False).add("v2", 3)
    shop.proxy.on(writes("intent"), before(lambda: shop.remove(2)), times=1)
    assert f"No longer registered: {at(2)}." in shop("offline", "--version", "v1").json["notes"]
    assert set(shop.rows()) == {1, 3, 5}
    assert shop.add("v2", 2).serving() == {2, 3}


def test_the_old_version_stays_if_the_new_one_vanishes_as_it_is_put_online(open_shop):
    shop = open_shop("1.4").blue_green()
    shop.proxy.on(writes("intent"), before(lambda: shop.remove(*NEW)), times=1)
    assert shop("promote", code=None).code in (7, 8)
    assert shop.serving() == OLD


@pytest.mark.parametrize("kind", ["2.0", "3.1"])
def test_a_cluster_that_disappears_between_two_requests(open_shop, kind):
    shop = open_shop(kind).add("v1", 1, 2, settle=False).add("v1", 5, cluster="GRAY")
    gone = shop.proxy.on(
        lambda r: r.fields.get("clusterName") == "GRAY", before(lambda: shop.remove(5)), times=1
    )
    shop("offline", "--instance", at(1))
    assert (gone.hits, shop.serving()) == (1, {2})


def test_only_a_500_that_says_not_found_means_an_empty_cluster(open_shop):
    shop = open_shop("1.4").add("v1", 1, settle=False).add("v1", 5, cluster="GRAY")
    fault = shop.proxy.on(
        lambda r: r.fields.get("clusterName") == "GRAY", answer(500, "cluster GRAY is not found!")
    )
    assert len(shop("list").json["instances"]) == 1
    fault.action, fault.times = answer(500, "caused: oops;"), fault.hits + 2
    assert len(shop("list").json["instances"]) == 2


def test_a_reply_without_enabled_is_never_taken_for_enabled(open_shop):
    shop = open_shop("r-nacos").blue_green()
    shop.proxy.on(
        lambda r: r.path.endswith("/ns/instance"), edit(lambda text: re.sub('"enabled":false,', "", text))
    )
    assert "did not say whether" in shop("promote", code=3).error
    assert shop.serving() == OLD


def test_the_protect_threshold_does_not_make_dead_instances_ready(shop):
    shop.add("v1", 1, settle=False).add("v2", 3, healthy=False)
    set_protect_threshold(shop, 0.9)
    wait_until(lambda: shop.serving() == {1, 3}, "discovery to call the dead instance healthy")
    assert "no healthy instance" in shop("offline", "--version", "v1", code=4).error


def test_heartbeats_do_not_bring_an_instance_back(shop):
    shop.add("v1", 1, 2)("offline", "--instance", at(1))
    name = f"DEFAULT_GROUP@@{shop.service}"
    beat = {
        "ip": IP,
        "port": 1,
        "cluster": "DEFAULT",
        "serviceName": name,
        "weight": 1,
        "metadata": {"version": "v1"},
    }
    for _ in range(3):
        shop.registry.api.call(
            "PUT", "/v1/ns/instance/beat", {"serviceName": name, "ip": IP, "port": 1, "beat": beat}
        )
    assert shop.add("v1", 5).serving() == {2, 5}  # a list that was made after the beats


def test_the_override_of_a_persistent_instance_outlives_it_and_shows(open_shop):
    shop = open_shop("2.0").add("v1", 1, 2, ephemeral=False)
    shop("offline", "--instance", at(2))
    shop.remove(2).add("v1", 2, ephemeral=False)
    assert [row["enabled"] for row in shop("status").json["instances"]] == [True, False]
    shop("online", "--instance", at(2))
    assert shop.serving() == OLD


def test_metadata_at_the_size_limit_survives_a_switch(shop):
    labels = {"methods": "get,put," * (110 if shop.server.kind == "3.1" else 400)}
    shop.add("v1", 1, 2, metadata=labels)("offline", "--instance", at(1))
    assert (shop.serving(), shop.rows()[1]["metadata"]) == ({2}, {"version": "v1", **labels})


@pytest.mark.parametrize("kind", ["2.0", "3.1", "r-nacos"])
def test_an_ipv6_instance_is_found_by_any_spelling_and_written_in_its_own(shops, servers, service, kind):
    shop, spelt = shops(servers(kind), service).add("v1", 1), "[0:0:0:0:0:ffff:7f00:1]"
    path = "/v3/admin/ns/instance" if kind == "3.1" else "/v1/ns/instance"
    labels = {
        "version": "v1",
        "preserved.heart.beat.timeout": "900000",
        "preserved.ip.delete.timeout": "900000",
    }
    shop.registry.api.call("POST", path, {"serviceName": service, "ip": spelt, "port": 2, "metadata": labels})
    wait_until(lambda: shop.serving() == OLD, "the IPv6 instance")
    (change,) = shop("offline", "--instance", "[::ffff:127.0.0.1]:2").json["changes"]
    assert (change["ip"], shop.serving()) == (spelt, {1})


def test_a_null_label_is_no_label(open_shop):
    shop = open_shop("1.4").add("v1", 1)
    nulled = shop.proxy.on(
        lambda r: "instances" in r.path,
        edit(lambda t: t.replace('"version":"v1"', '"version":null,"IPv6":null')),
    )
    assert (shop("list").json["instances"][0]["version"], nulled.hits) == (None, 1)


def test_a_password_from_a_file_and_a_proxy_that_cannot_be_used(shop3, tmp_path):
    (tmp_path / "password").write_text(f"{shop3.server.password}\n")  # it has + % & # @ and !
    shop3.add("v1", 1)("list", "--password-file", str(tmp_path / "password"), env={"NACOS_PASSWORD": ""})
    assert "NO_PROXY" in shop3("list", env={"ALL_PROXY": f"socks5://127.0.0.1:{free_port()}"}, code=2).error


def test_two_unnamed_consumers_on_one_host_are_two(shop3):
    shop3.add("v1", 1)
    first, second = (py.silent_subscriber(shop3.server, shop3.service).start() for _ in range(2))
    with first, second:
        rows = shop3("status").json["consumers"]
    assert [row["state"] for row in rows if row["address"]] == ["assumed"] * 2


def test_weight_zero_is_not_passed_off_as_offline(open_shop):
    notes = open_shop("1.4").add("v1", 1, 2)("weight", "--instance", at(1), "0").json["notes"]
    assert any("Dubbo" in note and "use offline" in note for note in notes)


def test_a_session_is_used_again_on_each_node_behind_a_balancer(open_shop):
    """As Nacos 2.1 to 2.3 do with a login, each of three nodes opens a session unless a request names its own."""
    shop = open_shop("2.0").blue_green()
    nodes, opened = itertools.cycle("ABC"), []

    def keep_session(request):
        node = next(nodes)
        if f"JSESSIONID={node}" in request.headers.get("Cookie", ""):
            return request.forward()
        opened.append(node)
        return replace(request.forward(), cookie=f"JSESSIONID={node}{len(opened)}; Path=/nacos; HttpOnly")

    shop.proxy.on(lambda request: True, keep_session)
    shop("promote")
    assert len(opened) <= 8 < len(shop.proxy.requests) / 4


def test_companions_are_heard_on_a_server_with_no_old_routes(open_shop):
    """Nacos 3.2 answers 501 under /v1/ns, and 404 elsewhere."""
    shop = open_shop("3.1")
    refused = shop.proxy.on(lambda request: "/v1/ns/" in request.path, answer(501, "no such api"))
    shop.proxy.on(lambda request: "/v1/" in request.path, answer(404))
    with py.provider(shop.registry.nacos, shop.service, "v1"):
        done = shop.add("v2", 2, enabled=False)("promote")
        assert [row["state"] for row in done.json["drains"]] == ["drained"] and refused.hits
