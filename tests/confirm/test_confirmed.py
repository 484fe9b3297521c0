"""What counts as confirmed, with real processes."""

import threading

import httpx

from nacosctl.protocol import names
from testbed import python
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry


def states(run):
    return [row["state"] for row in run.json["consumers"]]


def test_confirmed_is_safe_to_kill_and_a_repeat_needs_no_new_report(scene, grpc_nacos, service):
    def sequences():
        return [
            part.sequence
            for part in python.report_parts(grpc_nacos, names.consumers("DEFAULT_GROUP", service))
        ]

    with Load(scene.consumer.url, rate=20) as load:
        load.wait_for(10)
        first = scene.run("offline", "--version", "v1", "--require-confirmed")
        assert (states(first), first.json["drains"][0]["state"]) == (["confirmed"], "drained")
        assert "Safe to stop: v1" in first.json["message"]
        assert states(scene.run("wait", "--drained", "--version", "v1")) == ["confirmed"]
        scene.old.process.kill()
        assert {call.body for call in load.wait_for(20)} == {"v2"}
    assert load.failed == 0

    scene.run("online", "--version", "v2")
    before = sequences()
    assert states(scene.run("online", "--version", "v2", "--timeout", "0")) == ["confirmed"]
    assert sequences() == before


def test_unrelated_instances_that_come_and_go_do_not_upset_it(scene, grpc_nacos, service):
    registry, stop = Registry(grpc_nacos), threading.Event()

    def churn():
        for port in range(1000, 3000):
            if stop.wait(0.1):
                return
            registry.register(service, "127.0.0.1", port, version="v2")
            if port >= 1010:
                registry.deregister(service, "127.0.0.1", port - 10)

    churning = threading.Thread(target=churn)
    churning.start()
    try:
        wait_until(lambda: len(registry.serving(service)) > 8, "the churn to begin")
        assert states(scene.run("offline", "--version", "v1", "--timeout", "30")) == ["confirmed"]
    finally:
        stop.set()
        churning.join()


def test_a_slow_call_holds_the_release_and_a_consumer_that_ended_cleanly_does_not(
    scene, grpc_nacos, service, tmp_path
):
    scene.run("offline", "--version", "v2")
    release = tmp_path / "release"
    with python.consumer(grpc_nacos, service) as leaver:
        httpx.get(leaver.url).raise_for_status()
        leaver.process.stop()
    url = f"http://{scene.consumer.address}/call/stream?until={release}"
    slow = threading.Thread(target=lambda: httpx.get(url, timeout=120))
    slow.start()
    try:
        wait_until(
            lambda: any(len(r.callers) == 1 for r in python.provider_reports(grpc_nacos, service).values()),
            "the call",
        )
        promote = scene.start("promote")
        promote.wait_for(f"a call to {scene.old.address} is running")
        promote.wait_for("in flight: requests")
        assert promote.code is None
    finally:
        release.touch()
        slow.join()
    assert states(promote.wait()) == ["confirmed"]


def test_guard_subscribes_but_is_no_consumer(scene, grpc_nacos, service):
    registry = Registry(grpc_nacos)
    route = "/v3/admin/ns/service/subscribers" if grpc_nacos.kind == "3.1" else "/v1/ns/service/subscribers"

    def subscribers():
        page = registry.api.call(
            "GET", route, {"serviceName": service, "groupName": "DEFAULT_GROUP", "pageNo": 1, "pageSize": 99}
        )
        return page.get("count", page.get("totalCount"))

    before = subscribers()
    scene.start("guard", as_json=False)
    wait_until(lambda: subscribers() > before, "guard to subscribe")
    assert states(scene.run("offline", "--version", "v1", "--require-confirmed")) == ["confirmed"]
