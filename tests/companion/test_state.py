"""A program with no HTTP server, coroutines, and login. tests/scenarios has what both companions do."""

import os
import signal
from urllib.parse import quote_plus

import httpx
import pytest

from testbed import python as py
from testbed.journal import Journal
from testbed.nacos import Nacos
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.companion.helpers import report_of, states


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path)


@pytest.fixture
def observer(service, journal):
    def observer(nacos, version, env=None, **options):
        port = free_port()
        env = {"SAMPLE_JOURNAL": str(journal.folder), **(env or {})}
        app = py.worker(nacos, service, version, "observer", env, port=port, **options)
        app.port, app.address = port, f"127.0.0.1:{port}"
        return app

    return observer


def work(journal, version, kind="async"):
    """How often it was started and stopped."""
    return tuple(len(journal.entries(event, kind, version)) for event in ("start", "stop"))


def test_sigterm_stops_work_and_waits_for_what_is_in_flight(servers, service, observer, journal):
    nacos = servers("r-nacos")
    with observer(nacos, "v1", shutdown_limit=600, weight=3) as app:
        wait_until(lambda: work(journal, "v1") == work(journal, "v1", "plain") == (1, 0), "the work to start")
        assert journal.counts("start", "async") == {"own-loop": 1}
        wait_until(lambda: journal.counts("event", "listener")[f"{app.address}=3"], "the event")
        with journal.slow("plain"):
            os.kill(app.process.pid, signal.SIGTERM)
            wait_until(
                lambda: "All callers have let go" in app.process.log(), "it to leave", process=app.process
            )
            report_of(nacos, service, app.port, lambda report: report.busy == ["plain"])
            assert app.process.alive and not Registry(nacos).serving(service)
        assert app.process.wait(120) == -signal.SIGTERM
        assert work(journal, "v1", "plain") == (1, 1)


@pytest.mark.servers
def test_with_login_on_it_works_in_a_namespace_and_leaves_no_file_or_secret(service, nacosctl, tmp_path):
    with Nacos("3.1", auth=True) as nacos:
        Registry(nacos).create_namespace("team", "team")
        scope = {"NACOS_NAMESPACE": "team", "NACOS_GROUP": "PAY"}
        env = scope | {"HOME": str(tmp_path), "SAMPLE_LOG_LEVEL": "DEBUG"}
        v1, v2 = (py.provider(nacos, service, version, env=env) for version in ("v1", "v2"))
        refused = py.provider(nacos, service, "v3", env=env | {"NACOS_PASSWORD": "not-the-password"})
        refused.checks = [
            refused.answers,
            lambda: "check the user name and password" in refused.process.log(),
        ]
        with together(v1, v2, py.consumer(nacos, service, env=env), refused) as apps:
            result = nacosctl(nacos, service, "offline", "--version", "v1", "--require-confirmed", env=scope)
            assert (states(result, "consumers"), states(result, "drains")) == (["confirmed"], ["drained"])
            assert httpx.get(refused.url, timeout=60).text == "v3"
            v1.stop()
            v1.start().ready()
            assert {
                r.state
                for r in py.provider_reports(nacos, service, "PAY", "team").values()
                if r.port == v1.port
            } == {"drained"}
            logs = "".join(app.process.log() for app in apps)
        assert "DEBUG" in logs
        for secret in (
            nacos.password,
            quote_plus(nacos.password),
            "not-the-password",
            "eyJ",
        ):  # the last begins a token
            assert secret not in logs
        assert list(tmp_path.iterdir()) == []
