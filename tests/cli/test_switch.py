"""online, offline, weight, list and wait, on all four servers."""

import uuid

import pytest

from testbed.process import wait_until
from tests.cli.shop import IP, at


def test_offline_takes_one_version_out_of_many_instances_and_a_fresh_job_finds_them(shop):
    shop.add("v1", *range(1, 21), settle=False).add("v2", *range(21, 41))
    shop("offline", "--version", "v1")
    assert shop.serving() == set(range(21, 41))
    listed = shop("list").json["instances"]
    assert [(row["port"], row["enabled"]) for row in listed] == [(port, port > 20) for port in range(1, 41)]
    shop("rollback")
    assert shop.serving() == set(range(1, 41))


def test_the_last_healthy_instance_of_a_service_or_a_cluster_is_refused(shop):
    shop.add("v1", 1, cluster="A", settle=False).add("v1", 2, cluster="B", settle=False).add(
        "v2", 3, cluster="A"
    )
    assert "cluster B" in shop("offline", "--version", "v1", code=4).error
    assert shop.config("journal") is None
    shop("offline", "--version", "v1", "--cluster", "A")
    assert shop.serving() == {2, 3}
    assert shop.rows()[1]["clusterName"] == "A"

    shop("offline", "--instance", at(2), "--force")
    shop("weight", "--version", "v2", "0", code=4)
    forced = shop("offline", "--version", "v2", "--force").json
    assert shop.serving() == set()
    assert "Safe to stop" not in forced["message"]
    assert any("empty list" in note for note in forced["notes"])


def test_weights_are_set_and_survive_and_online_mends_weight_zero(shop):
    shop.add("v1", 1, 2, weight=3)
    assert any("ignore weights" in note for note in shop("weight", "--version", "v1", "1").json["notes"])
    assert shop.weights() == {1: 1, 2: 1}
    shop("offline", "--instance", at(2))
    shop("weight", "--instance", at(2), "0.25")
    assert (shop.rows()[2]["enabled"], shop.weights()[2]) == (False, 0.25)
    shop("weight", "--instance", at(2), "0")
    shop("online", "--version", "v1")
    assert (shop.serving(), shop.weights()) == ({1, 2}, {1: 1, 2: 1})


def test_a_switch_does_not_pin_the_label_of_an_address(shop):
    if shop.hides:
        pytest.skip("r-nacos pins labels with no write at all")
    shop.add("v1", 1, 2)
    shop("offline", "--instance", at(2))
    shop("online", "--instance", at(2))
    shop.remove(2).add("v2", 2)
    assert shop.rows()[2]["metadata"]["version"] == "v2"


def test_a_persistent_instance_is_switched_and_gets_no_twin(shop):
    shop.add("v1", 1, 2, ephemeral=False)
    shop("offline", "--instance", at(2))
    assert shop.serving() == {1}
    shop("online", "--instance", at(2))
    assert len(shop("list").json["instances"]) == 2
    shop.remove(1, 2)  # as persistent instances, or this would time out
    assert shop.rows() == {}


def test_a_repeat_succeeds_after_the_old_version_was_killed_and_registers_nothing(shop):
    shop.add("v1", 1, settle=False).add("v2", 2)
    shop("offline", "--version", "v1")
    shop.remove(1)
    shop("offline", "--version", "v1")
    shop("offline", "--instance", at(1))
    shop("online", "--instance", at(1), code=4)
    assert set(shop.rows()) == {2}


def test_a_dry_run_writes_nothing(shop):
    shop.blue_green()
    planned = shop("promote", "--dry-run").json["changes"]
    assert [(row["port"], row["enabled"]) for row in planned] == [
        (3, True),
        (4, True),
        (1, False),
        (2, False),
    ]
    assert shop.serving() == {1, 2}
    assert shop.config("journal") is None
    assert shop.config("intent") is None


def test_wait_ready_waits_for_a_service_that_is_not_there_yet(shop):
    shop("wait", "--ready", "--version", "v1", "--timeout", "0", code=6)
    waiting = shop.start("wait", "--ready", "--version", "v1", "--min-instances", "2")
    waiting.wait_for("0 of 2")
    shop.add("v1", 1, 2)
    waiting.wait()
    assert shop.config("journal") is None


def test_another_namespace_and_group_keep_their_own_record(shops, nacos, service):
    namespace = f"team-{uuid.uuid4().hex[:8]}"
    public = shops(nacos, service).blue_green()
    public.registry.create_namespace(namespace, f"name-{namespace}")
    team = shops(nacos, service, group="PAY", namespace=namespace).blue_green()
    team("promote")
    assert (team.serving(), public.serving()) == ({3, 4}, {1, 2})
    assert public.config("journal") is None

    (row,) = team("status", "--all", env={"NACOS_GROUP": ""}).json["services"]
    assert (row["group"], row["service"]) == ("PAY", service)
    assert {one["version"]: one["share"] for one in row["versions"]} == {"v2": 100, "v1": 0}
    assert f"--namespace {namespace}" in team("list", "-n", f"name-{namespace}", code=4).error


def test_r_nacos_says_how_many_it_hides_and_never_guesses_past_them(shops, servers, service):
    shop = shops(servers("r-nacos"), service).blue_green()
    assert shop("list").json["hidden"] == 2
    assert shop("list", "--instance", f"{IP}:3").json["hidden"] == 1
    shop("promote")
    shop.registry.register(service, IP, 5, version="v3", enabled=False)
    assert "hides 1 more" in shop("promote", code=4).error


def test_one_address_in_two_clusters_is_two_instances(shops, servers, service):
    shop = shops(servers("1.4"), service)  # later servers keep one HTTP registration per address
    shop.add("v1", 1, 2, cluster="A").add("v1", 3, cluster="B")
    shop.registry.register(shop.service, IP, 1, version="v1", cluster="B")

    def states():
        return {
            (row["port"], row["cluster"]): row["enabled"]
            for row in shop("list").json["instances"]
            if row["port"] == 1
        }

    wait_until(lambda: len(states()) == 2, "both to be listed")
    shop("offline", "--instance", at(1), "--cluster", "B")
    assert states() == {(1, "A"): True, (1, "B"): False}
    shop("offline", "--instance", at(1))
    assert states() == {(1, "A"): False, (1, "B"): False}
