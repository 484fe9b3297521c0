"""The event, the application's own work, callers, and the state that an instance starts in."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from nacosctl.protocol import names
from testbed import spring
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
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
    write_intent,
)


def until_event(app, **fields):
    wait_until(
        lambda: any(fields.items() <= last.items() for last in chores(app)["events"][-1:]), f"{fields}"
    )


def test_events_and_work_follow_the_switch_whatever_other_listeners_and_work_do(nacos3, service):
    with spring.provider(nacos3, service, "v1", enabled=False, extras=["Chores", "StuckWork"]) as app:
        until_reported(app, state="drained")
        until_event(app, online=False)
        assert chores(app)["calls"] == []

        switch(app, enabled=True)
        until_chores(app, "start")
        Registry(nacos3).register(service, "127.0.0.2", 80)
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


def test_drained_takes_a_stop_that_worked_nothing_in_flight_and_no_straggler(servers, service, nacosctl):
    nacos = servers("r-nacos")
    settings = {"nacosctl.build": "4f2a", "nacosctl.management-paths": "/call"}
    with spring.provider(nacos, service, "v1", enabled=False, extras=["Chores"], properties=settings) as app:
        app.manage("POST", "chores?failing=true")
        until_reported(app, state="drained", build="4f2a", ip="127.0.0.1", cluster="DEFAULT")
        switch(app, enabled=True)
        wait_until(lambda: chores(app)["calls"].count("failed start") > 1, "the start to be tried again")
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

        for path in "/healthz", "/metrics", "/call":
            get(f"http://{app.address}{path}")
        app.manage("POST", "chores?inFlight=1")
        until_reported(app, state="draining", callers=None)
        app.manage("POST", "chores")
        until_reported(app, state="drained")

        wait_until(
            lambda: get(app.url) and until_reported(app).get("calling") == ["127.0.0.1"], "a straggler"
        )
        until_reported(app, state="drained", callers=["127.0.0.1"], calling=None)


def test_instances_start_as_the_last_release_left_their_versions(servers, service, nacosctl):
    nacos = servers("2.0")  # a 3.x client would look for the intent in another namespace here
    registry = Registry(nacos)
    registry.register(service, "127.0.0.2", 80, version="v1")
    registry.register(service, "127.0.0.3", 80, version="v2", enabled=False)
    registry.settle(service)
    nacosctl(nacos, service, "promote", "--assume-after", "0")

    with together(
        spring.provider(nacos, service, "v1", extras=["Chores"]),
        spring.provider(nacos, service, "v2", enabled=False, extras=["Chores"]),
        spring.provider(nacos, service, "v3", boot="2.7"),
    ) as (standby, scaled_up, rolling_update):
        assert [app.registered()["enabled"] for app in (standby, scaled_up, rolling_update)] == [
            False,
            True,
            True,
        ]
        until_chores(scaled_up, "start")
        until_reported(standby, state="drained", intent_error=None, never_online=True, starts_offline=None)
        until_reported(scaled_up, state="online", never_online=None, starts_offline=True)
        assert chores(standby)["calls"] == []


@pytest.mark.parametrize("kind", ["3.1", "r-nacos"])
def test_an_unreadable_intent_is_reported_and_followed_once_mended(kind, servers, service):
    nacos = servers(kind)
    where = {"group": "PAY", "namespace": "spring-tests"}
    settings = {f"{spring.DISCOVERY}.{name}": value for name, value in where.items()}

    Registry(nacos).put_config(names.intent("PAY", service), "not JSON", names.GROUP, where["namespace"])
    with spring.provider(nacos, service, "v1", enabled=False, properties=settings) as app:
        until_reported(app, **where, state="drained", intent_error="the intent is not a JSON object")

        write_intent(nacos, service, **where, v1="live")

        until_reported(app, **where, state="online", intent_error=None)
        assert app.registered()["enabled"]


@pytest.mark.parametrize("kind", ["2.0", "3.1"])
def test_another_build_at_a_live_address_gets_no_call(kind, servers, service):
    nacos = servers(kind)
    registry = Registry(nacos)
    with spring.provider(nacos, service, "1.0.0", boot="2.7", enabled=False) as old:
        switch(old, enabled=True)
        live_build = until_reported(old, state="online")["build"]
        write_intent(nacos, service, builds={"1.0.0": [live_build]}, **{"1.0.0": "live"})
        new = spring.provider(
            nacos, service, "1.0.0", boot="2.7", enabled=False, port=old.port, extras=["Chores"]
        )
    wait_until(lambda: not registry.serving(service), "the old build to go")

    def offered_to_nobody():
        assert not registry.serving(service)
        return True

    with closing(new.start()):
        if kind == "3.1":  # which lets no application undo a switch
            wait_until(
                lambda: offered_to_nobody() and "until Nacos has forgotten" in new.process.log(),
                "it to stay out of the registry",
                180,
            )
            new.started()
            wait_until(lambda: offered_to_nobody() and not new.registered(), "its trial registration to go")
        else:
            row = wait_until(
                lambda: offered_to_nobody() and (row := new.registered()) and row["healthy"] and row,
                "it to register",
                180,
            )
            assert not row["enabled"]
            assert until_reported(new, state="drained", never_online=True)["build"] != live_build
        assert chores(new)["calls"] == []


@pytest.mark.parametrize(("reactive", "boot"), [(False, "2.7"), (True, "4.0")])
def test_a_canary_answers_and_counts_but_leaves_work_to_the_last_step(reactive, boot, servers, service):
    nacos = servers("2.0")
    with spring.provider(
        nacos, service, "v2", enabled=False, reactive=reactive, boot=boot, extras=["Chores", "Broken"]
    ) as app:
        write_intent(nacos, service, v2="canary")
        switch(app, enabled=True)
        until_reported(app, state="online", calls=0)

        failing = f"http://{app.address}/fail"
        answers = [
            get(app.url),
            get(app.url, mode="async"),
            get(app.url, fault="slow"),
            get(failing),
            get(failing, later=1),
            get(app.url, fault="marked-reactive" if reactive else "marked-servlet"),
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
        until_reported(app, calls=0)


def test_standing_streams_stop_holding_drained_and_a_proxied_caller_is_the_proxy(nacos3, service):
    settings = {"nacosctl.standing-stream-after": "6s", "server.forward-headers-strategy": "native"}
    proxied = "X-Forwarded-For: 127.9.9.9"
    with (
        spring.provider(nacos3, service, "v1", extras=["Ticker", "TomcatSocket"], properties=settings) as app,
        ThreadPoolExecutor() as background,
    ):
        slow = background.submit(get, app.url, ms=UNTIL_RELEASED, mode="async")
        wait_until(lambda: app.stats()["waiting"], "the slow call to arrive")
        switch(app, enabled=False)
        try:
            with standing_stream(app, "/ticks", proxied):
                until_reported(app, state="draining", streams=1, busy=["requests"], callers=["127.0.0.1"])
                app.release()
                assert slow.result() == "v1"
                until_reported(app, state="drained", streams=1)
                with standing_stream(app, "/socket", *WEB_SOCKET):
                    until_reported(app, state="draining", streams=1, busy=["streams"])
                    until_reported(app, busy=None, streams=2)
        finally:
            app.release()
        until_reported(app, state="drained", streams=None)
