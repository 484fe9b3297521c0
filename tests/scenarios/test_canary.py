"""What a canary counts and holds back, and the gates that judge by its counts."""

import pytest

from testbed import python
from testbed.grpc_proxy import GrpcProxy
from testbed.load import Load
from testbed.process import wait_until
from testbed.stacks import Python, Spring
from testbed.together import together
from tests.spring.apps import chores, get, switch, until_chores, until_reported, write_intent


@pytest.mark.parametrize(
    "stack", [Spring("2.7"), Spring("4.0", reactive=True), Python(), Python("flask")], ids=str
)
def test_a_canary_answers_and_counts_but_leaves_work_to_the_last_step(stack, servers, service):
    nacos = servers("2.0")
    write_intent(nacos, service, v2="canary")
    with stack.provider(nacos, service, "v2", enabled=False, faults=["Broken"]) as app:
        until_reported(app, state="drained")
        switch(app, enabled=True)
        until_reported(app, state="online")

        failing = f"http://{app.address}/fail"
        answers = [
            get(app.url),
            get(app.url, mode="async"),
            get(app.url, fault="slow"),
            get(failing),
            get(failing, later=1),
            get(app.url, fault="marked-reactive" if "webflux" in str(stack) else "marked-servlet"),
            get(app.url, fault="handled"),
            get(app.url, fault="handled-later"),
        ]

        assert answers == ["v2", "v2", "late", 500, 500, "sorry", '{"code":500}', '{"code":500}']
        millis = until_reported(app, calls=8, errors=3, handled=2)["millis"]
        assert sum(millis.values()) == 8
        assert max(map(int, millis)) >= 400
        assert get(f"{app.url}/none") == 404
        until_reported(app, calls=9, errors=3)
        write_intent(nacos, service, v2="rejected")
        until_reported(app, state="online", calls=None)
        assert chores(app)["calls"] == []
        write_intent(nacos, service, v2="live")
        until_chores(app, "start")
        write_intent(nacos, service, v2="live", v3="canary")
        wait_until(lambda: get(app.url) and until_reported(app).get("calls"), "the live version to count")


@pytest.mark.parametrize("stack", [Spring("2.7"), Python()], ids=str)
def test_a_canary_that_fails_to_read_the_intent_does_not_take_itself_for_live(stack, servers, service):
    nacos = servers("2.0")
    with GrpcProxy(nacos) as proxy:
        app = stack.provider(proxy.server, service, "v2", enabled=False)
        app.nacos = nacos
        with app:
            until_reported(app, state="drained", intent_error=None)
            proxy.failing = "ConfigQueryRequest"
            write_intent(nacos, service, v2="canary")
            switch(app, enabled=True)
            until_reported(app, state="online")
            failures = proxy.failures
            wait_until(lambda: proxy.failures > failures + 8 or chores(app)["calls"], "more reads to fail")
            assert chores(app)["calls"] == []
            assert until_reported(app, shared_work=None)["intent_error"]

            proxy.failing = ""
            write_intent(nacos, service, v2="live")
            until_chores(app, "start")


@pytest.mark.parametrize("stack", [Spring(), Python()], ids=str)
def test_a_version_that_fails_is_slow_or_cannot_start_its_work_is_rolled_back(
    stack, nacosctl, nacos3, service
):
    old = stack.provider(nacos3, service, "v1")
    new = stack.provider(nacos3, service, "v2", enabled=False, faults=["Broken"])
    with together(old, new, python.consumer(nacos3, service)) as (_, _, consumer):
        nacosctl(nacos3, service, "wait", "--ready", "--version", "v2")
        for query, gate, evidence in [
            ("order=1", "--max-error-rate=5%", "(100.0%), above 5.0%"),
            ("fault=handled", "--max-error-rate=5%", "(100.0%) ended in a handled exception, against 0 of"),
            ("fault=slow", "--max-latency-increase=50%", "more than 50% slower"),
        ]:
            with Load(f"{consumer.url}?{query}") as load:
                assert all(call.ok for call in load.wait_for(20))
                steps = ("--version", "v2", "--steps", "30", "--bake", "2m")
                promote = nacosctl(nacos3, service, "promote", *steps, gate, code=7)
                assert evidence in promote.error
                assert {row["state"] for row in promote.json["consumers"]} == {"confirmed"}
                assert {call.body for call in load.wait_for(40)} == {"v1"}
                assert old.registered()["weight"] == 1

        new.manage("POST", "chores?failing=true")
        promote = nacosctl.start(nacos3, service, "promote", "--version", "v2")
        wait_until(lambda: "failed stop" in chores(new)["calls"] or promote.code is not None, "it to give up")
        new.manage("POST", "chores")
        assert "told to fail" in promote.wait(code=7).error
        assert chores(old)["calls"] == ["start"]
