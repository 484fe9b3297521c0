"""The event, the application's own work, and when an instance is drained."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from testbed.process import wait_until
from testbed.registry import Registry
from testbed.stacks import Python, Spring
from tests.spring.apps import (
    UNTIL_RELEASED,
    WEB_SOCKET,
    chores,
    get,
    standing_stream,
    states,
    switch,
    until_chores,
    until_reported,
)


def until_event(app, **fields):
    wait_until(
        lambda: any(fields.items() <= last.items() for last in chores(app)["events"][-1:]), f"{fields}"
    )


@pytest.mark.parametrize(
    ("stack", "kind"),
    [(Spring(), "3.1"), (Python(), "3.1"), (Python("flask"), "2.0"), (Python(), "r-nacos")],
    ids=str,
)
def test_events_and_work_follow_the_switch_whatever_other_listeners_and_work_do(
    stack, kind, servers, service
):
    nacos = servers(kind)
    with stack.provider(nacos, service, "v1", enabled=False, faults=["StuckWork"]) as app:
        until_reported(app, state="drained")
        until_event(app, online=False)
        assert chores(app)["calls"] == []

        switch(app, enabled=True)
        until_chores(app, "start")
        Registry(nacos).register(service, "127.0.0.2", 80)
        until_event(app, instances=[app.address, "127.0.0.2:80"])
        switch(app, enabled=False)
        until_chores(app, "start", "stop")
        until_event(app, online=False)

        assert chores(app)["events"] == [
            {"id": app.address, "online": False, "changed": True, "instances": []},
            {"id": app.address, "online": True, "changed": True, "instances": [app.address]},
            {"id": app.address, "online": True, "changed": False, "instances": [app.address, "127.0.0.2:80"]},
            {"id": app.address, "online": False, "changed": True, "instances": ["127.0.0.2:80"]},
        ]
        until_reported(app, state="draining", busy=["stuck"])


@pytest.mark.parametrize("stack", [Spring(), Python("flask")], ids=str)
def test_drained_takes_a_stop_that_worked_nothing_in_flight_and_no_straggler(
    stack, servers, service, nacosctl
):
    nacos = servers("r-nacos")
    with stack.provider(nacos, service, "v1", enabled=False, build="4f2a", management_paths="/fail") as app:
        app.manage("POST", "chores?failing=true")
        until_reported(app, state="drained", build="4f2a", ip="127.0.0.1", cluster="DEFAULT")
        switch(app, enabled=True)
        wait_until(lambda: chores(app)["calls"].count("failed start") > 1, "the start to be tried again")
        wait_until(
            lambda: "told to fail" in str(until_reported(app).get("failed")), "the failure to be reported"
        )
        app.manage("POST", "chores")
        until_chores(app, "start")

        app.manage("POST", "chores?failing=true")
        offline = nacosctl.start(
            nacos, service, "offline", "--version", "v1", "--force", "--assume-after", "0"
        )
        wait_until(lambda: chores(app)["calls"].count("failed stop") > 1, "the stop to be tried again")
        until_reported(app, state="draining", busy=["chores"])
        app.manage("POST", "chores?inFlight=1")
        until_chores(app, "start", "stop")
        offline.wait_for("in flight: chores")
        assert offline.code is None
        app.manage("POST", "chores")
        assert states(offline.wait().json["drains"]) == ["drained"]

        for path in "/healthz", "/metrics", "/fail":
            get(f"http://{app.address}{path}")
        httpx.get(app.url, headers={"User-Agent": "kube-probe/1.30"}, timeout=60)
        app.manage("POST", "chores?inFlight=1")
        until_reported(app, state="draining", callers=None)
        app.manage("POST", "chores")
        until_reported(app, state="drained")

        wait_until(
            lambda: get(app.url) and until_reported(app).get("calling") == ["127.0.0.1"], "a straggler"
        )
        until_reported(app, state="drained", callers=["127.0.0.1"], calling=None)


@pytest.mark.parametrize("stack", [Spring(), Python()], ids=str)
def test_standing_streams_stop_holding_drained_and_no_end_user_is_named(stack, nacos3, service):
    proxied = "X-Forwarded-For: 127.9.9.9"
    with (
        stack.provider(nacos3, service, "v1", standing_stream_after=6) as app,
        ThreadPoolExecutor() as background,
    ):
        slow = background.submit(get, app.url, ms=UNTIL_RELEASED, mode="async")
        wait_until(lambda: app.stats()["waiting"], "the slow call to arrive")
        switch(app, enabled=False)
        try:
            with standing_stream(app, "/ticks", proxied):
                report = until_reported(app, state="draining", streams=1, busy=["requests"])
                assert "127.0.0.1" in report["callers"] and "127.9.9.9" not in str(report)
                app.release()
                assert slow.result() == "v1"
                until_reported(app, state="drained", streams=1)
                with standing_stream(app, "/socket", *WEB_SOCKET):
                    until_reported(app, state="draining", streams=1, busy=["streams"])
                    until_reported(app, busy=None, streams=2)
        finally:
            app.release()
        until_reported(app, state="drained", streams=None)
