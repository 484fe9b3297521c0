"""Servers with several workers. tests/scenarios has what both companions do at shutdown."""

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
from tests.companion.helpers import report_of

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
        ("3.1", "flask", 2, PRELOAD),
        ("r-nacos", "fastapi", 2, {}),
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
        assert "still waiting" not in old.process.log()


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
        assert "still waiting" not in v1.process.log()
