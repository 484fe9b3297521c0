import functools
import http.server
import threading

import httpx
import pytest

from testbed.ports import free_port
from testbed.process import wait_until
from testbed.prometheus import prometheus


@pytest.fixture
def site(tmp_path):
    """The port of a web server for the files in tmp_path."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", free_port()), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_check_http_uses_the_management_port_before_a_step_and_during_the_bake(shop3, site, tmp_path):
    shop3.add("v1", 1).add("v2", 3, enabled=False, metadata={"management.port": str(site)})
    assert f":{site}/health answered 404" in shop3("promote", "--check-http", "health", code=7).error
    assert shop3.config("journal") is None

    (tmp_path / "health").touch()
    promote = shop3.start("promote", "--check-http", "/health", "--bake", "10m")
    promote.wait_for("Baking")
    (tmp_path / "health").unlink()
    promote.wait(code=7)
    assert shop3.serving() == {1}


def test_check_cmd_gets_its_facts_in_variables_and_a_resumed_step_is_checked_too(shop3, tmp_path):
    version = "v2; touch injected"
    shop3.add("v1", 1, 2).add(version, 3, 4, enabled=False)
    record = 'echo "$NACOSCTL_SERVICE|$NACOSCTL_VERSION|$NACOSCTL_STEP|$NACOSCTL_ADDRESSES" >> seen'
    shop3("promote", "--until", "50", "--check-cmd", record, cwd=tmp_path)
    assert set((tmp_path / "seen").read_text().splitlines()) == {
        f"{shop3.service}|{version}|50|127.0.0.1:3 127.0.0.1:4"
    }
    assert not (tmp_path / "injected").exists()

    failed = shop3("promote", "--check-cmd", "echo smoke test says no; exit 3", code=7)
    assert "exited 3\n  smoke test says no" in failed.error
    assert shop3.serving() == {1, 2}
    assert "smoke" not in shop3.config("journal")


def test_check_prometheus(shop3, site, tmp_path):
    shop3.blue_green()
    (tmp_path / "metrics").write_text('error_ratio{version="v1"} 0.9\nerror_ratio{version="v2"} 0.02\n')
    with prometheus(f"127.0.0.1:{site}") as url:
        wait_until(
            lambda: "0.02" in httpx.get(f"{url}/api/v1/query?query=error_ratio").text, "the first scrape"
        )

        def promote(query, *more, at=url, code=7):
            gate = ("--check-prometheus", query, "--prometheus-url", at)
            return shop3("promote", "--version", "v2", *gate, *more, code=code)

        own, patience = 'error_ratio{version="{{version}}"}', ("--timeout", "4")
        assert "is 0.02, above 0.01" in promote(own, "--prometheus-max", "0.01").error
        assert "refuses" in promote("error_ratio{", "--prometheus-max", "1").error
        assert "no data" in promote("no_such_metric", "--prometheus-max", "1", *patience).error
        assert "no data" in promote("0/0", "--prometheus-max", "1", *patience).error
        assert (
            "no data"
            in promote(own, "--prometheus-max", "1", *patience, at=f"http://127.0.0.1:{free_port()}").error
        )
        assert shop3.serving() == {1, 2}
        promote(own, "--prometheus-max", "0.05", code=0)
    assert shop3.serving() == {3, 4}


def test_the_traffic_gates_need_the_companion(shop3):
    shop3.blue_green()
    errors = shop3("promote", "--max-error-rate", "1%", code=4).error
    assert "needs the companion" in errors and "127.0.0.1:3" in errors and "127.0.0.1:1" not in errors
    latency = shop3("promote", "--max-latency-increase", "200%", code=4).error
    assert "127.0.0.1:3" in latency and "127.0.0.1:1" in latency
