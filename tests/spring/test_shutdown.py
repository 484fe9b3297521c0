import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from nacosctl.protocol import names
from testbed import spring
from testbed.load import Load
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import (
    UNTIL_RELEASED,
    get,
    reports,
    standing_stream,
    states,
    switch,
    until_answered_by,
    until_chores,
    until_reported,
)

# Far above any wait in these tests, so that an instance which ends has not merely run out of time.
PATIENT = {"nacosctl.shutdown-timeout": "10m", f"{spring.DISCOVERY}.graceful-shutdown-wait-time": 600_000}


@pytest.mark.parametrize(("boot", "kind"), [("2.7", "r-nacos"), ("3.5", "3.1")])
def test_sigterm_under_load_fails_no_call(boot, kind, servers, service):
    nacos = servers(kind)
    settings = PATIENT | {"sample.calls": service}
    leaving = spring.provider(nacos, service, "v1", boot=boot, properties=settings, extras=["Chores"])
    staying = spring.provider(nacos, service, "v2", enabled=False)
    consumer = spring.consumer(nacos, service)
    with together(leaving, staying, consumer), ThreadPoolExecutor() as background:
        until_answered_by({"v1"}, consumer.url)
        slow = background.submit(get, consumer.url, ms=UNTIL_RELEASED)
        wait_until(lambda: leaving.stats()["waiting"], "the slow call to arrive")
        switch(staying, enabled=True)
        until_answered_by({"v1", "v2"}, consumer.url)
        leaving.manage("POST", "chores?inFlight=1")

        with Load(f"{consumer.url}?ms=20") as load:
            stopping = background.submit(leaving.process.stop, 120)
            until_reported(leaving, state="draining", busy=["chores", "requests"])
            until_chores(leaving, "start", "stop")
            assert get(f"http://{leaving.address}/call") == "v2"  # its first call to any service
            leaving.release()
            assert slow.result() == "v1"
            until_reported(leaving, state="draining", busy=["chores"])
            with suppress(httpx.TransportError):  # it may be gone before it has answered
                leaving.manage("POST", "chores")
            stopping.result()
            assert {call.body for call in load.wait_for(10)} == {"v2"}

        assert load.failed == 0
        assert "All callers have let go" in leaving.process.log()


def test_a_caller_that_cannot_report_holds_the_instance_until_the_limit(nacos3, service):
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


@pytest.mark.parametrize("kind", ["2.0", "r-nacos"])
def test_a_consumer_that_shut_down_does_not_hold_a_release(kind, servers, service, nacosctl):
    nacos = servers(kind)
    provider = spring.provider(nacos, service, "v1")
    leaving = spring.consumer(
        nacos, service, properties={f"{spring.DISCOVERY}.graceful-shutdown-wait-time": 0}
    )
    with together(provider, leaving, spring.consumer(nacos, service)) as (_, _, staying):
        for consumer in leaving, staying:
            until_answered_by({"v1"}, consumer.url)
        remaining = provider.stats()["last_caller"].split()[0]

        leaving.process.stop()

        until_reported(provider, callers=[remaining])
        wait_until(lambda: len(reports(nacos, service, names.consumers)) == 1, "its report to go")
        result = nacosctl(nacos, service, "offline", "--version", "v1", "--force", "--require-confirmed").json
        assert states(result["consumers"]) == ["confirmed"]

        until_reported(provider, names={remaining: "consumer at 127.0.0.1"})
        staying.close()
        report = wait_until(lambda: (r := until_reported(provider)).get("quiet") and r, "it to fall quiet")
        assert (list(report["quiet"]), list(report["names"])) == ([remaining], [remaining])
