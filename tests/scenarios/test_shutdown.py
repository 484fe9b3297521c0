"""SIGTERM, with no nacosctl run before it."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from nacosctl.protocol import names
from testbed import python
from testbed.load import Load
from testbed.process import wait_until
from testbed.stacks import Python, Spring
from testbed.together import together
from tests.spring.apps import (
    UNTIL_RELEASED,
    get,
    reports,
    states,
    switch,
    until_answered_by,
    until_chores,
    until_reported,
)

# Far above any wait in these tests, so that an instance which ends has not merely run out of time.
PATIENT = 600


def terminate(app):
    os.kill(app.process.pid, signal.SIGTERM)


def until_logged(app, pattern):
    wait_until(lambda: re.search(pattern, app.process.log()), pattern, process=app.process)


@pytest.mark.parametrize(
    ("stack", "kind"),
    [(Spring("2.7"), "r-nacos"), (Spring(), "3.1"), (Python(), "2.0"), (Python("flask"), "r-nacos")],
    ids=str,
)
def test_sigterm_under_load_fails_no_call(stack, kind, servers, service):
    nacos = servers(kind)
    leaving = stack.provider(nacos, service, "v1", shutdown_timeout=PATIENT, management_paths="/call")
    staying = Python().provider(nacos, service, "v2", enabled=False)
    consumer = stack.consumer(nacos, service)
    with ThreadPoolExecutor() as background, together(leaving, staying, consumer):
        until_answered_by({"v1"}, consumer.url)
        slow = background.submit(get, consumer.url, ms=UNTIL_RELEASED)
        wait_until(lambda: leaving.stats()["waiting"], "the slow call to arrive")
        switch(staying, enabled=True)
        until_answered_by({"v1", "v2"}, consumer.url)
        leaving.manage("POST", "chores?inFlight=1")

        with Load(f"{consumer.url}?ms=20") as load:
            terminate(leaving)
            until_reported(leaving, state="draining", busy=["chores", "requests"])
            until_chores(leaving, "start", "stop")
            assert get(f"http://{leaving.address}/call") == "v2"  # its first call to any service
            leaving.release()
            assert slow.result() == "v1"
            until_reported(leaving, state="draining", busy=["chores"])
            with suppress(httpx.TransportError):  # it may be gone before it has answered
                leaving.manage("POST", "chores")
            leaving.process.wait(120)
            assert {call.body for call in load.wait_for(10)} == {"v2"}

        assert load.failed == 0
        assert "All callers have let go" in leaving.process.log()


@pytest.mark.parametrize("stack", [Spring(), Python()], ids=str)
def test_by_default_a_caller_that_cannot_report_is_answered_for_20_s_and_then_named(stack, nacos3, service):
    with stack.provider(nacos3, service, "v1") as app:
        until_reported(app, state="online")
        assert get(app.url) == "v1"

        terminate(app)

        until_logged(app, "Waiting for .?127.0.0.1")
        assert get(app.url) == "v1"
        wait_until(lambda: not app.registered(), "it to leave the registry")
        assert app.process.wait(120) in (-signal.SIGTERM, 128 + signal.SIGTERM)
        assert "Waiting up to 20 s" in app.process.log()
        assert re.search(r"still waiting for .?127.0.0.1.* to 45.*GracePeriod", app.process.log())


@pytest.mark.parametrize("stack", [Spring("2.7"), Python()], ids=str)
def test_a_consumer_whose_report_vanishes_is_still_waited_for_but_end_users_are_not(stack, nacos3, service):
    app = stack.provider(nacos3, service, "v1", shutdown_timeout=12, wait_for_all_callers=False)
    with together(app, python.consumer(nacos3, service)) as (_, consumer):
        until_reported(app, state="online")
        assert get(app.url) == "v1"
        consumer.process.freeze()  # it has made no call, so only its report tells of it

        terminate(app)
        until_logged(app, "Waiting for .*fastapi-consumer")
        consumer.close()

        app.process.wait(120)
        assert re.search(r"still waiting for .?fastapi-consumer at 127.0.0.1.?\. ", app.process.log())


@pytest.mark.parametrize(
    ("stack", "kind"),
    [
        (Spring(), "2.0"),
        (Spring(), "r-nacos"),
        (Python("flask"), "2.0"),
        (Python(), "3.1"),
        (Python(), "r-nacos"),
    ],
    ids=str,
)
def test_a_consumer_that_shut_down_does_not_hold_a_release(stack, kind, servers, service, nacosctl):
    nacos = servers(kind)
    provider = stack.provider(nacos, service, "v1")
    leaving = stack.consumer(nacos, service)
    with together(provider, leaving, python.consumer(nacos, service)) as (_, _, staying):
        for consumer in leaving, staying:
            until_answered_by({"v1"}, consumer.url)
        (remaining,) = (id for id in python.consumer_reports(nacos, service) if id in staying.process.log())

        leaving.process.stop()

        until_reported(provider, callers=[remaining])
        wait_until(lambda: len(reports(nacos, service, names.consumers)) == 1, "its report to go")
        result = nacosctl(nacos, service, "offline", "--version", "v1", "--force", "--require-confirmed").json
        assert states(result["consumers"]) == ["confirmed"]

        until_reported(provider, names={remaining: "fastapi-consumer at 127.0.0.1"})
        staying.close()
        report = wait_until(lambda: (r := until_reported(provider)).get("quiet") and r, "it to fall quiet")
        assert (list(report["quiet"]), list(report["names"])) == ([remaining], [remaining])
