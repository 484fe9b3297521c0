"""What must never count as confirmed, with real processes."""

import httpx

from testbed import python
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry

OFFLINE = ("offline", "--version", "v1")


def rows(run, state):
    return [row for row in run.json["consumers"] if row["state"] == state]


def test_a_frozen_consumer_is_not_fooled_into_a_yes_by_its_own_earlier_report(scene):
    scene.run(*OFFLINE)
    scene.consumer.process.freeze()
    # Its report still matches what the last of these asks for.
    scene.run("online", "--version", "v1", "--no-wait")
    stuck = scene.run(*OFFLINE, "--assume-after", "0", "--timeout", "2", code=6)
    assert "fastapi-consumer" in stuck.error
    assert "Do not stop" in stuck.error
    assert not rows(stuck, "confirmed")

    scene.consumer.process.thaw()
    wait_until(
        lambda: rows(scene.run(*OFFLINE, "--assume-after", "0"), "confirmed"),
        "the thawed consumer to confirm",
    )


def test_a_silent_consumer_on_the_same_host_as_a_reporting_one(scene, grpc_nacos, service):
    with python.silent_subscriber(grpc_nacos, service):
        assert "no companion" in scene.run(*OFFLINE, "--require-confirmed", code=4).error
        assert scene.old.address in Registry(grpc_nacos).serving(service)
        assert len(rows(scene.run("status"), "assumed")) == 1

        run = scene.run(*OFFLINE, "--assume-after", "3")
        assert (len(rows(run, "confirmed")), len(rows(run, "assumed"))) == (1, 1)
        assert run.seconds > 3


def test_a_caller_on_no_subscriber_list_is_pending_while_it_calls_and_then_only_assumed(scene):
    with Load(scene.old.url, rate=10) as poller:
        poller.wait_for(2)
        stuck = scene.run(*OFFLINE, "--assume-after", "0", "--timeout", "3", code=6)
        assert [row["address"] for row in rows(stuck, "pending")] == ["127.0.0.1"]
        assert stuck.json["drains"][0]["state"] == "draining"
    assert [row["address"] for row in rows(scene.run(*OFFLINE, "--assume-after", "0"), "assumed")] == [
        "127.0.0.1"
    ]


def test_an_empty_subscriber_list_and_a_consumer_that_vanished(scene, grpc_nacos, service):
    scene.run("offline", "--version", "v2")
    httpx.get(scene.consumer.url).raise_for_status()
    scene.consumer.process.kill()
    wait_until(lambda: not python.consumer_reports(grpc_nacos, service), "its report to go")
    run = scene.run("promote", "--assume-after", "1")
    assert not rows(run, "confirmed")
    assert [row["reason"] for row in rows(run, "assumed")] == [
        "it has called, and was then killed or cut off from Nacos",
        "nobody subscribes, and Nacos does not list pollers",
    ]
