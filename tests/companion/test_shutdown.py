"""SIGTERM with no nacosctl run before it, and servers with several workers."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from testbed import python as py
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.companion.helpers import report_of, states

PRELOAD = {"GUNICORN_CMD_ARGS": "--preload"}


def terminate(app):
    os.kill(app.process.pid, signal.SIGTERM)


def worker_pids(app):
    """By process id, in the order they connected."""
    return {
        process: int(pid)
        for pid, process in re.findall(r"(\d+) \S+ Connected to .*\.(\w+)", app.process.log())
    }


@pytest.mark.parametrize(
    ("kind", "framework", "workers", "env"),
    [
        ("2.0", "fastapi", 1, {}),
        ("3.1", "flask", 2, PRELOAD),
        ("r-nacos", "fastapi", 2, {}),
        ("r-nacos", "flask", 1, {}),
    ],
)
def test_sigterm_under_load_fails_no_call(servers, service, kind, framework, workers, env):
    nacos = servers(kind)
    old = py.provider(nacos, service, "v1", framework=framework, workers=workers, env=env)
    with together(old, py.provider(nacos, service, "v2"), py.consumer(nacos, service)) as [_, _, consumer]:
        with Load(f"{consumer.url}?ms=100") as load:
            wait_until(lambda: {"v1", "v2"} <= {call.body for call in load.calls}, "both to serve")
            terminate(old)
            old.process.wait(120)
            assert {call.body for call in load.wait_for(10)} == {"v2"}
        assert load.failed == 0
        assert "All callers have let go\n" in old.process.log()
        assert "Stopped waiting" not in old.process.log()


def test_it_goes_on_answering_a_caller_that_cannot_report_but_only_up_to_the_limit(servers, service):
    nacos = servers("r-nacos")
    patient = py.provider(nacos, service, "v1", shutdown_limit=600)
    hasty = py.provider(nacos, service, "v1", shutdown_limit=1, framework="flask")
    with together(patient, hasty):
        for app in (patient, hasty):
            httpx.get(app.url, timeout=60)
            terminate(app)
        wait_until(
            lambda: "waiting for 127.0.0.1" in patient.process.log(),
            "it to wait",
            process=patient.process,
        )
        assert httpx.get(patient.url, timeout=60).text == "v1"
        assert Registry(nacos).instances(service, addresses=[patient.address]).keys() <= {hasty.address}
        assert hasty.process.wait(120) == 0
        assert re.search(
            "Stopped waiting after 1 s for 127.0.0.1.* shutdown_limit to 45", hasty.process.log()
        )


@pytest.mark.parametrize(
    ("kind", "framework"), [("2.0", "flask"), ("3.1", "fastapi"), ("r-nacos", "fastapi")]
)
def test_a_consumer_that_has_ended_cleanly_holds_no_release_up(servers, service, nacosctl, kind, framework):
    nacos = servers(kind)
    consumers = [py.consumer(nacos, service, framework=framework), py.consumer(nacos, service)]
    with together(py.provider(nacos, service, "v1"), *consumers) as [v1, leaving, _]:
        wait_until(lambda: httpx.get(leaving.url, timeout=60).text == "v1", "a call to arrive")
        report_of(nacos, service, v1.port, lambda report: report.callers)
        leaving.process.stop()
        report_of(nacos, service, v1.port, lambda report: not report.callers)
        registry = Registry(nacos)
        registry.register(service, "127.0.0.1", 1, version="v2")
        registry.settle(service)
        result = nacosctl(nacos, service, "offline", "--version", "v1", "--require-confirmed")
        assert states(result, "consumers") == ["confirmed"]


def test_no_worker_reports_drained_while_another_cannot_say(servers, service, tmp_path):
    nacos, flag = servers("2.0"), tmp_path / "finish"
    with py.provider(nacos, service, "v1", framework="flask", workers=2) as v1, ThreadPoolExecutor() as pool:
        call = pool.submit(httpx.get, f"http://{v1.address}/stream?until={flag}", timeout=120)
        try:
            wait_until(flag.with_suffix(".begun").exists, "the call to arrive")
            busy_pid = int(wait_until(flag.with_suffix(".begun").read_text, "its worker"))
            os.kill(busy_pid, signal.SIGSTOP)
            Registry(nacos).update(service, "127.0.0.1", v1.port, enabled=False)
            report = report_of(nacos, service, v1.port, lambda report: report.state != "online")
            assert (report.state, report.busy) == ("draining", ["another worker process"])
            os.kill(busy_pid, signal.SIGCONT)
        finally:
            flag.touch()
        assert call.result().text == "v1"
        wait_until(
            lambda: (
                [report.state for report in py.provider_reports(nacos, service).values()] == ["drained"] * 2
            ),
            "both workers to drain",
        )


@pytest.mark.parametrize("kind", ["3.1", "r-nacos"])
def test_the_instance_stays_online_when_one_worker_ends(servers, service, kind):
    nacos = servers(kind)
    with py.provider(nacos, service, "v1", framework="flask", workers=1, env=PRELOAD) as v1:
        [first] = worker_pids(v1)
        os.kill(v1.process.pid, signal.SIGTTIN)
        wait_until(lambda: v1.process.log().count("is online") == 2, "a second worker")
        # The one that registered last, which r-nacos takes for the address's owner.
        [last] = worker_pids(v1).keys() - {first}
        os.kill(v1.process.pid, signal.SIGSTOP)  # so that no replacement hides the loss
        os.kill(worker_pids(v1)[last], signal.SIGTERM)
        wait_until(lambda: last not in py.provider_reports(nacos, service), "it to end")
        wait_until(lambda: Registry(nacos).serving(service) == {v1.address}, "the address to serve")
        report_of(nacos, service, v1.port, lambda report: report.state == "online")
        assert "Stopped waiting" not in v1.process.log()
