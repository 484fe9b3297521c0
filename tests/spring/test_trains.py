"""The same jar on every release train."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from nacosctl.protocol import names
from testbed import agent, python, spring, spring_build
from testbed.load import Load
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import CLIENTS, get, reports, states, switch, until_answered_by, until_chores


@pytest.mark.parametrize(
    ("boot", "kind"), [("2.7", "2.0"), ("3.2", "r-nacos"), ("3.5", "3.1"), ("4.0", "2.0")]
)
def test_an_offline_version_can_be_killed_at_once(boot, kind, servers, service, nacosctl):
    nacos = servers(kind)
    # Each gets the starter its own way: a fat jar and a class path from the agent, and a dependency beside it.
    servlet = agent.attach(spring.provider(nacos, service, "v1", boot=boot, starter=False), fat_jar=True)
    # WebFlux, and also a gateway to its own service. This test's calls to the gateway are no callers of v2.
    gateway = {"sample.calls": service, "nacosctl.management-paths": "/route"}
    reactive = spring.provider(nacos, service, "v2", boot=boot, reactive=True, properties=gateway)
    agent.attach(reactive)
    consumer = agent.attach(spring.consumer(nacos, service, boot=boot, starter=False))
    calls = [
        (consumer.url, {"client": client}) for client in CLIENTS if (boot, client) != ("2.7", "RestClient")
    ]
    calls.append((f"http://{reactive.address}/route", {"mode": "async"}))

    with together(servlet, reactive, consumer), ExitStack() as stack:
        for url, query in calls:
            until_answered_by({"v1", "v2"}, url, **query)
        loads = [stack.enter_context(Load(str(httpx.URL(url, params=query)), 8, 1)) for url, query in calls]

        for version, other in ("v2", "v1"), ("v1", "v2"):
            nacosctl(nacos, service, "online", "--version", other)
            result = nacosctl(nacos, service, "offline", "--version", version, "--require-confirmed").json
            if version == "v1":
                servlet.process.kill()
            assert states(result["consumers"]) == ["confirmed", "confirmed"]
            assert all(row["honours_weights"] for row in result["consumers"])
            assert states(result["drains"]) == ["drained"]
            assert {call.body for load in loads for call in load.wait_for(2)} == {other}

    assert [call for load in loads for call in load.calls if not call.ok] == []


def test_an_old_client_is_known_by_its_agent_where_the_server_shows_no_name(nacos3, service):
    with spring.provider(nacos3, service, "v1", boot="2.7"):
        (process,) = wait_until(lambda: python.provider_reports(nacos3, service), "its report")
        query = {"serviceName": service, "groupName": "DEFAULT_GROUP", "pageNo": 1, "pageSize": 9}
        (row,) = nacos3.api().call("GET", "/v3/admin/ns/service/subscribers", query)["pageItems"]
    assert row["agent"] == f"Nacos-Java-Client:v2.2.0.{process}"


def test_ribbon_and_a_1x_client_keep_working_and_work_follows_the_switch(servers, service):
    nacos = servers("1.4")
    calls_itself = {"sample.calls": service}
    with spring.provider(nacos, service, "v1", boot="2.3", extras=["Chores"], properties=calls_itself) as app:
        until_answered_by({"v1"}, f"http://{app.address}/call")
        until_chores(app, "start")

        switch(app, enabled=False)

        until_chores(app, "start", "stop")
        assert get(app.url) == "v1"
        assert reports(nacos, service, names.providers) == reports(nacos, service, names.consumers) == []


def test_the_off_switch_leaves_a_stock_application(nacos3, service, nacosctl):
    off = {"nacosctl.enabled": False, "sample.calls": service}
    with spring.provider(nacos3, service, "v1", properties=off) as app:
        until_answered_by({"v1"}, f"http://{app.address}/call")

        result = nacosctl(
            nacos3, service, "offline", "--version", "v1", "--force", "--assume-after", "1"
        ).json

        assert set(states(result["consumers"])) == {"assumed"}
        assert states(result["drains"]) == ["unknown"]
        assert app.stats()["last_caller"] == ""


def test_an_application_without_the_optional_libraries(nacos3, service, nacosctl):
    paths = spring_build.sample_classpath("3.5", "servlet").split(os.pathsep)
    lean = os.pathsep.join(path for path in paths if not re.search("webflux|feign|retry", Path(path).name))
    settings = {"server.servlet.context-path": "/shop"}
    with spring.Application(nacos3, lean, "extras.Lean", service, settings, extras=["Lean"]) as app:
        until_answered_by({"lean"}, f"{app.url}/shop/actuator/call", to=f"http://{service}/shop/hello")

        result = nacosctl(nacos3, service, "offline", "--instance", app.address, "--force").json

        assert (states(result["consumers"]), states(result["drains"])) == (["confirmed"], ["drained"])
