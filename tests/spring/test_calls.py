"""Calls in flight and weights, for each kind of client. All tests share one service."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest

from nacosctl.protocol import names
from nacosctl.protocol.digest import digest
from testbed import spring
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import (
    CLIENTS,
    UNTIL_RELEASED,
    get,
    new_service,
    reports,
    shares,
    states,
    switch,
    until_answered_by,
    until_reported,
)

PATIENT = {
    "spring.mvc.async.request-timeout": UNTIL_RELEASED,
    "spring.cloud.openfeign.client.config.default.read-timeout": UNTIL_RELEASED,
}
SHORT_STREAMS = {"nacosctl.standing-stream-after": "2s"}
UPGRADE = (
    "Connection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
)


@pytest.fixture(scope="module")
def apps(nacos3):
    service = new_service()
    with together(
        spring.provider(nacos3, service, "v1", properties=PATIENT),
        spring.provider(nacos3, service, "v2", reactive=True, extras=["Sockets"]),
        spring.consumer(
            nacos3, service, gateway_mvc=True, extras=["Interrupts"], properties=PATIENT | SHORT_STREAMS
        ),
        spring.consumer(nacos3, service, gateway=True, extras=["OwnFilters"], properties=SHORT_STREAMS),
    ) as (v1, v2, consumer, gateway):
        for caller in consumer, gateway:
            until_answered_by({"v1", "v2"}, caller.url)
        urls = dict.fromkeys(CLIENTS, consumer.url) | {"Gateway": gateway.url}
        urls["GatewayMvc"] = f"http://{consumer.address}/route"
        yield SimpleNamespace(nacos=nacos3, service=service, v1=v1, v2=v2, urls=urls)


@pytest.fixture
def background(apps):
    with ThreadPoolExecutor() as pool:
        yield pool
        apps.v1.release()
        apps.v2.release()


def only(apps, version, client):
    """Sends every call to one version, though both are online."""
    for name in "v1", "v2":
        switch(getattr(apps, name), weight=3 if name == version else 0)
    until_reported(getattr(apps, version), state="online")
    until_answered_by({version}, apps.urls[client], client=client)
    return getattr(apps, version)


def consumers(apps):
    return reports(apps.nacos, apps.service, names.consumers)


def busy(apps):
    return [each for report in consumers(apps) for each in report.get("busy", [])]


@pytest.mark.parametrize(
    ("client", "version", "mode"),
    [
        ("RestTemplate", "v1", "blocking"),
        ("RestClient", "v2", "stream"),
        ("WebClient", "v1", "stream"),
        ("Feign", "v2", "stream"),
        ("Gateway", "v1", "stream"),
        ("GatewayMvc", "v2", "stream"),
    ],
)
def test_a_slow_call_holds_the_release_until_its_body_is_read(
    apps, background, nacosctl, client, version, mode
):
    provider = only(apps, version, client)
    slow = background.submit(get, apps.urls[client], client=client, mode=mode, ms=UNTIL_RELEASED)
    wait_until(lambda: provider.stats()["waiting"], "the slow call to arrive")

    offline = nacosctl.start(apps.nacos, apps.service, "offline", "--instance", provider.address, "--force")
    offline.wait_for(f"a call to {provider.address} is running")
    until_reported(provider, state="draining", busy=["requests"])
    assert busy(apps) == [provider.address]
    assert offline.code is None
    provider.release()

    assert slow.result() == version
    assert states(offline.wait().json["consumers"]) == ["confirmed", "confirmed"]
    assert states(offline.json["drains"]) == ["drained"]


def test_cancelled_and_failed_calls_are_over(apps, background, nacosctl):
    provider = only(apps, "v1", "WebClient")
    until_answered_by({"v1"}, apps.urls["Gateway"])
    for mode in "async", "stream":
        assert (
            get(apps.urls["WebClient"], client="WebClient", mode=mode, ms=UNTIL_RELEASED, cancel=500) == 500
        )
    with httpx.stream(
        "GET", apps.urls["Gateway"], params={"mode": "stream", "ms": UNTIL_RELEASED}, timeout=60
    ) as gone:
        assert next(gone.iter_text()) == "v"
    for client, url in apps.urls.items():
        assert get(url, client=client, mode="stream", ms="no-number") in (400, 500)

    offline = nacosctl.start(apps.nacos, apps.service, "offline", "--instance", provider.address, "--force")

    # The provider is still working on what its callers gave up.
    wait_until(lambda: offline.stderr.count(" confirmed after") >= 2, "both consumers to confirm")
    wait_until(lambda: provider.release() or offline.code is not None, "the provider to drain")
    offline.wait()


def raw_call(url, query, headers=""):
    """The socket of a request that has been sent."""
    parts = httpx.URL(url, params=query)
    connection = socket.create_connection((parts.host, parts.port), timeout=60)
    connection.sendall(f"GET {parts.raw_path.decode()} HTTP/1.1\r\nHost: test\r\n{headers}\r\n".encode())
    return connection


def until_let_go(apps, streams):
    """Takes v2 offline, and waits until neither consumer has a running call to it."""
    switch(apps.v1, weight=1)
    switch(apps.v2, enabled=False)
    wanted = [(digest([(apps.v1.address, 1)]), None, streams)] * 2

    def said():
        return [(each.get("list"), each.get("busy"), each.get("streams")) for each in consumers(apps)]

    with suppress(TimeoutError):
        wait_until(lambda: said() == wanted, "both consumers to let go")
    assert said() == wanted


def test_a_storm_of_cancelled_calls_leaves_none_behind(apps):
    only(apps, "v2", "Gateway")
    until_answered_by({"v2"}, apps.urls["WebClient"])
    chance = random.Random(1)
    storm = [
        (client, chance.choice(["async", "stream"]), chance.randrange(40), chance.randrange(1, 40))
        for client in [*apps.urls, "Gateway", "WebClient"] * 30
    ]

    def hang_up(call):
        client, mode, ms, patience = call
        query = {"client": client, "mode": mode, "ms": ms, "login": ms, "cancel": patience}
        with raw_call(apps.urls[client], query):
            time.sleep(patience / 1000)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(hang_up, storm))

    until_let_go(apps, streams=None)


@pytest.mark.parametrize("client", [*CLIENTS, "GatewayMvc"])
def test_standing_streams_are_named_and_hold_nothing(apps, client):
    provider = only(apps, "v2", client)
    until_answered_by({"v2"}, apps.urls["Gateway"])
    events = {"client": client, "mode": "events", "ms": UNTIL_RELEASED}
    websocket = client == CLIENTS[0]
    with (
        raw_call(apps.urls[client], events),
        raw_call(apps.urls["Gateway"], events, UPGRADE * websocket) as routed,
    ):
        try:
            assert routed.recv(12) == (b"HTTP/1.1 101" if websocket else b"HTTP/1.1 200")
            wait_until(lambda: provider.stats()["waiting"] == 2 - websocket, "the streams to open")

            until_let_go(apps, streams=[provider.address])
        finally:
            provider.release()


def test_every_client_follows_weights(apps, nacosctl):
    for provider in apps.v1, apps.v2:
        switch(provider, weight=1)
        until_reported(provider, state="online")

    nacosctl(apps.nacos, apps.service, "weight", "--version", "v1", "9")

    pushed = digest([(apps.v1.address, 9), (apps.v2.address, 1)])
    wait_until(lambda: [each["list"] for each in consumers(apps)] == [pushed] * 2, "the new weights")
    assert all(report["weights"] for report in consumers(apps))
    for client, url in apps.urls.items():
        assert shares(url, 50, client=client) == pytest.approx({"v1": 45, "v2": 5}, abs=2), client


def test_a_forwarded_caller_header_is_replaced(apps):
    provider = only(apps, "v1", "Gateway")
    forged = f"0123456789ab {provider.address}"

    httpx.get(apps.urls["Gateway"], headers={names.CALLER_HEADER: forged}, timeout=60).raise_for_status()

    process, address = provider.stats()["last_caller"].split()
    assert address == provider.address
    assert process != "0123456789ab"
