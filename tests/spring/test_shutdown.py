"""Shutdown and refresh where Spring differs. tests/scenarios has what both companions do."""

import re
from concurrent.futures import ThreadPoolExecutor

from nacosctl.protocol import names
from testbed import spring
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from tests.spring.apps import (
    get,
    standing_stream,
    until_chores,
    until_reported,
    write_intent,
)

# Far above any wait in these tests, so that an instance which ends has not merely run out of time.
PATIENT = {"nacosctl.shutdown-timeout": "10m", f"{spring.DISCOVERY}.graceful-shutdown-wait-time": 600_000}


def test_after_a_hook_has_destroyed_the_registration_it_still_reports_and_waits(nacos3, service):
    settings = {"nacosctl.shutdown-timeout": "6s"}
    with spring.provider(nacos3, service, "v1", properties=settings, extras=["PreStop"]) as app:
        assert get(app.url) == "v1"  # longer than 4 s ago at the limit, so only its lag holds the instance
        app.manage("POST", "pre-stop")
        until_reported(app, state="drained", callers=["127.0.0.1"])
        wait_until(lambda: not app.registered(), "it to leave the registry")

        app.process.stop()

        assert re.search(r"still waiting for \[127.0.0.1\].* to 45s", app.process.log())


def test_a_gateway_neither_names_nor_waits_for_its_end_users(nacos3, service):
    settings = PATIENT | {"server.forward-headers-strategy": "framework", "server.shutdown": "immediate"}
    settings["nacosctl.standing-stream-after"] = "1s"
    with (
        spring.provider(nacos3, service, "v1", reactive=True, properties=settings, extras=["Ticker"]) as app,
        standing_stream(app, "/ticks", "X-Forwarded-For: 127.9.9.9"),
        Load(app.url, 5, 1),
    ):
        until_reported(app, state="online", callers=["127.0.0.1"])

        app.process.stop(120)

        assert "All callers have let go" in app.process.log()


def test_a_release_that_closes_its_client_early_says_goodbye_and_sleeps_for_no_feign_client(nacos3, service):
    def said_goodbye():
        signals = Registry(nacos3).instances(names.signals(DEFAULT_GROUP, service), names.GROUP)
        return any("goodbye" in row["metadata"] for row in signals.values())

    with spring.provider(
        nacos3, service, "v1", boot="3.2-early", properties=PATIENT, extras=["ManyClients"]
    ) as app:
        wait_until(lambda: "Created the clients" in app.process.log(), "the clients", process=app.process)
        until_reported(app, state="online")

        with ThreadPoolExecutor() as pool:
            stopped = pool.submit(app.process.stop, 120)
            wait_until(said_goodbye, "its goodbye", 120, process=app.process)
        stopped.result()

        assert "PreDestroy has run" in app.process.log()


def test_a_config_refresh_does_not_register_again(servers, service):
    nacos = servers("2.0")
    write_intent(nacos, service, v1="live")
    with spring.provider(
        nacos, service, "v1", boot="2.6", enabled=False, extras=["Chores", "Refresh"]
    ) as app:
        until_chores(app, "start")

        app.manage("POST", "refresh")

        assert app.process.log().count("register finished") == 1
        assert app.registered()["enabled"]
