"""Releases with the real CLI, between a FastAPI and a Flask version, called by one consumer of each."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest

from nacosctl.protocol import names
from nacosctl.protocol.digest import digest
from testbed import python as py
from testbed.cli import Nacosctl
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.companion.helpers import KINDS, report_of, states, unique


@pytest.fixture(scope="module", params=KINDS)
def shop(request, servers):
    nacos, service = servers(request.param), unique()
    v1 = py.provider(nacos, service, "v1", build="abc")
    v2 = py.provider(nacos, service, "v2", framework="flask")
    consumers = [py.consumer(nacos, service, framework=each) for each in ("fastapi", "flask")]
    with together(v1, v2, *consumers), Nacosctl() as nacosctl:
        yield SimpleNamespace(
            nacos=nacos,
            service=service,
            providers={"v1": v1, "v2": v2},
            consumers=consumers,
            run=lambda *arguments, **how: nacosctl(nacos, service, *arguments, **how),
            start=lambda *arguments: nacosctl.start(nacos, service, *arguments),
        )


def test_a_response_that_is_still_streaming_holds_the_release(shop, tmp_path):
    old, caller = (
        ("v2", 0) if shop.nacos.kind == "3.1" else ("v1", 1)
    )  # both kinds of provider and of consumer
    other, provider, flag = {"v1": "v2", "v2": "v1"}[old], shop.providers[old], tmp_path / "finish"
    shop.run("offline", "--version", other)
    with ThreadPoolExecutor() as pool:
        url = f"http://{shop.consumers[caller].address}/call/stream?until={flag}"
        call = pool.submit(httpx.get, url, timeout=120)
        try:
            wait_until(flag.with_suffix(".begun").exists, "the call to arrive")
            shop.run("online", "--version", other)
            offline = shop.start("offline", "--version", old)
            report = report_of(shop.nacos, shop.service, provider.port, lambda report: report.busy)
            assert (report.state, report.busy) == ("draining", ["requests"])
            wait_until(
                lambda: any(
                    r.busy == [provider.address]
                    for r in py.consumer_reports(shop.nacos, shop.service).values()
                ),
                "the consumer to report its call",
            )
            assert offline.code is None
        finally:
            flag.touch()
        assert call.result().text == old
    assert states(offline.wait(), "drains") == ["drained"]
    shop.run("online", "--version", old)


def test_calls_follow_weights_and_write_no_report(shop):
    def sequences():
        services = [kind("DEFAULT_GROUP", shop.service) for kind in (names.consumers, names.providers)]
        return {
            (name, part.process): part.sequence
            for name in services
            for part in py.report_parts(shop.nacos, name)
        }

    def answers(count):
        with httpx.Client() as client:
            return Counter(
                client.get(each.url, timeout=60).text for each in shop.consumers for _ in range(count // 2)
            )

    def weigh(v1):
        shop.run("weight", "--version", "v1", str(v1))
        listed = digest([(shop.providers["v1"].address, v1), (shop.providers["v2"].address, 1)])
        wait_until(
            lambda: (
                {report.list for report in py.consumer_reports(shop.nacos, shop.service).values()} == {listed}
            ),
            "the consumers to use the weight",
        )

    def reads_catch_up():
        """A write of our own shows no sooner than the reports that were written before it."""
        registry, marker = Registry(shop.nacos), unique()
        registry.register(shop.service, "127.0.0.1", 1, group=marker, enabled=False)
        registry.settle(shop.service, marker)

    def quiet():
        before = sequences()
        assert answers(100) == {"v2": 100}
        reads_catch_up()
        return sequences() == before

    weigh(4)
    assert 190 <= answers(300)["v1"] <= 285  # 240 give or take 7; an even split would be 150
    weigh(0)
    # The first rounds may still see the reports of the change. Writes for calls, or in a loop, would never stop.
    wait_until(quiet, "a hundred calls without a write")
    weigh(1)


def test_the_old_version_can_be_killed_when_offline_returns(shop):
    v1 = shop.providers["v1"]
    with Load(f"{shop.consumers[0].url}?ms=50") as one, Load(f"{shop.consumers[1].url}?ms=50") as two:
        wait_until(
            lambda: all({"v1", "v2"} <= {call.body for call in load.calls} for load in (one, two)),
            "both to serve",
        )
        result = shop.run("offline", "--version", "v1", "--require-confirmed")
        report = report_of(shop.nacos, shop.service, v1.port)
        v1.stop()
        assert {call.body for load in (one, two) for call in load.wait_for(20)} == {"v2"}
    assert one.failed == two.failed == 0
    assert (states(result, "consumers"), states(result, "drains")) == (["confirmed"] * 2, ["drained"])
    assert (report.labels, report.build, report.stack) == ({"version": "v1"}, "abc", "python")
    assert set(report.callers) == set(py.consumer_reports(shop.nacos, shop.service))
    v1.start().ready()
    shop.run("online", "--version", "v1")
