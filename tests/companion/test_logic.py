"""The companion's pure logic, with a fake clock and seeded input. No server is involved."""

import asyncio
import random
import subprocess
import sys
import threading
from collections import Counter

import httpx
import pytest

from nacosctl.companion import Companion, Instance, NoInstance, settings
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.transports import AsyncTransport, Transport
from nacosctl.companion.provider.departure import Holders
from nacosctl.companion.provider.middleware import AsgiMiddleware, Management, WsgiMiddleware
from nacosctl.companion.provider.provider import fitted
from nacosctl.companion.provider.traffic import Traffic
from nacosctl.protocol import carrier, codec, names
from nacosctl.protocol.digest import digest
from nacosctl.protocol.reports import ConsumerReport, ProviderReport

ME, PROCESS = "127.0.0.1:80", "0123456789ab"
A, B = Instance("127.0.0.1", 80), Instance("127.0.0.2", 80)


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def traffic(clock):
    traffic = Traffic(clock)
    traffic.address = ME
    return traffic


def call(traffic, header="", ip="127.0.0.9"):
    traffic.end(traffic.begin(header, ip))


def balancer_of(*instances):
    balancer = Balancer("orders", PROCESS)
    balancer.update(instances)
    return balancer


@pytest.mark.parametrize(
    "header", ["", PROCESS, f"{PROCESS} 127.0.0.2:80", f"{PROCESS.upper()} {ME}", f"* {ME}"]
)
def test_only_a_header_that_names_this_instance_names_the_caller(traffic, header):
    call(traffic, header)
    call(traffic, f"{PROCESS} {ME}", "127.0.0.8")
    assert traffic.callers() == ([PROCESS, "127.0.0.9"], [])


def test_a_caller_with_no_report_is_still_calling_when_its_long_call_ends(traffic, clock):
    callers = [traffic.begin("", "127.0.0.9"), traffic.begin(f"{PROCESS} {ME}", "127.0.0.8")]
    traffic.switched(online=False)
    clock.now += 30
    for caller in callers:
        traffic.end(caller)
    assert traffic.callers()[1] == ["127.0.0.9"]
    clock.now += 4
    assert traffic.callers()[1] == []


@pytest.mark.parametrize(("gaps", "quiet"), [([], 4), ([1], 4), ([10, 1], 20), ([45], 60)])
def test_a_caller_is_calling_for_twice_its_longest_gap_since_the_switch(traffic, clock, gaps, quiet):
    call(traffic)
    clock.now += 100
    traffic.switched(online=False)
    for gap in [0, *gaps]:
        clock.now += gap
        call(traffic)
    clock.now += quiet - 0.01
    assert traffic.callers()[1] == ["127.0.0.9"]
    clock.now += 0.02
    assert traffic.callers() == (["127.0.0.9"], [])


def test_a_reporting_caller_is_exempt_for_a_second_and_forgotten_after_ten_minutes(traffic, clock):
    traffic.switched(online=False)
    for step, calling in [(0.9, []), (0.2, [PROCESS])]:
        clock.now += step
        call(traffic, f"{PROCESS} {ME}")
        assert traffic.callers() == ([PROCESS], calling)
    clock.now += 601
    assert traffic.callers() == ([], [])


def test_any_number_of_callers_fits_in_a_report_and_the_rest_are_starred(traffic):
    traffic.switched(online=False)
    for n in range(2000):
        call(traffic, ip=f"2001:0db8:0000:0000:0000:0000:0000:{n:04x}")
    callers, calling = traffic.callers()
    assert len(callers) == 501 and callers[0] == calling[0] == "*"
    report = ProviderReport(
        ip="::1", port=1, cluster="C", state="draining", callers=callers[1:], calling=calling[1:]
    )
    report = fitted(report)
    assert len(carrier.split(PROCESS, 1, codec.dumps(report))) > 4
    assert report.callers[0] == report.calling[0] == "*"


def test_the_picker_follows_weights_and_the_digest_covers_what_it_skips():
    random.seed(1)
    skipped = [Instance("127.0.0.3", 80, weight=0), Instance("127.0.0.4", 80, healthy=False)]
    instances = [Instance("127.0.0.1", 80, weight=0.5), *skipped, Instance("127.0.0.2", 80, weight=4.5)]
    balancer = balancer_of(*instances)
    picks = Counter(balancer.pick().instance.ip for _ in range(10_000))
    assert picks.keys() == {"127.0.0.1", "127.0.0.2"} and 850 < picks["127.0.0.1"] < 1150
    assert balancer.state() == (digest((each.address, each.weight) for each in instances), [])
    balancer.update(skipped)
    with pytest.raises(NoInstance, match="orders"):
        balancer.pick()


def test_no_call_from_the_old_list_is_missing_from_busy():
    for _ in range(30):
        balancer, calls = balancer_of(A), []
        thread = threading.Thread(target=lambda b=balancer, c=calls: c.extend(b.pick() for _ in range(3000)))
        thread.start()
        balancer.update([B])
        busy = balancer.state()[1]
        thread.join()
        assert busy == sorted({each.instance.address for each in calls} - {B.address})


class Chunks(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __iter__(self):
        yield b"ok"

    async def __aiter__(self):
        yield b"ok"


def echo(request):
    if request.url.path == "/refused":
        raise httpx.ConnectError("refused")
    seen = [str(request.url), request.headers["Host"], *request.headers.get_list(names.CALLER_HEADER)]
    return httpx.Response(200, stream=Chunks(), headers={"Seen": "|".join(seen)})


@pytest.mark.parametrize(("ip", "host"), [("127.0.0.1", "127.0.0.1"), ("::1", "[::1]"), ("[::1]", "[::1]")])
def test_a_call_counts_until_its_body_is_closed_or_it_fails(ip, host):
    balancer = balancer_of(Instance(ip, 81))
    client = httpx.Client(
        transport=Transport(balancer.pick, httpx.MockTransport(echo)), base_url="http://orders"
    )
    with client.stream("GET", "/a%20b?c=d", headers={names.CALLER_HEADER: "forwarded"}) as response:
        assert response.headers["Seen"] == f"http://{host}:81/a%20b?c=d|{host}:81|{PROCESS} {ip}:81"
        assert response.request.url.host == "orders"
        assert balancer.in_flight == 1
    with pytest.raises(httpx.ConnectError, match="refused"):
        client.get("/refused")
    assert balancer.in_flight == 0
    balancer.update([])
    with pytest.raises(httpx.ConnectError, match="no instance"):
        client.get("/")


def test_an_async_call_counts_until_its_body_is_closed_or_it_is_cancelled():
    balancer = balancer_of(A)

    async def pick():
        return balancer.pick()

    async def answer(request):
        if request.url.path == "/hang":
            asyncio.current_task().cancel()
            await asyncio.Event().wait()
        return echo(request)

    async def main():
        client = httpx.AsyncClient(transport=AsyncTransport(pick, httpx.MockTransport(answer)))
        async with client.stream("GET", "http://orders/"):
            assert balancer.in_flight == 1
        await client.get("http://orders/hang")

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert balancer.in_flight == 0


def test_at_shutdown_only_a_current_report_or_a_goodbye_lets_go():
    holders = Holders(ME)
    holders.served([A, B])  # from before it left
    holders.served([B])
    old, new = (digest((each.address, 1) for each in listed) for listed in ([A, B], [B]))
    reports = {
        "done": ConsumerReport(list=new),
        "stale": ConsumerReport(list=old),
        "busy": ConsumerReport(list=new, busy=[ME]),
        "very busy": ConsumerReport(list=new, busy=["*"]),
        "unsure": ConsumerReport(),
    }
    holders.heard(reports | {"vanished": ConsumerReport(list=old), "ended": ConsumerReport(list=old)})
    holders.heard(reports)
    remaining = holders.remaining(callers=["done", "127.0.0.9"], goodbyes=["ended"])
    assert remaining == {"stale", "busy", "very busy", "unsure", "vanished", "127.0.0.9"}


class Host:
    def __init__(self, traffic):
        self.steps, self._serving = [], lambda: traffic
        self.start, self._finish_work, self.close = (
            lambda step=step: self.steps.append(step) for step in ("start", "finish", "close")
        )


def test_a_wsgi_body_that_fails_is_closed_once_and_counted_as_an_error(traffic):
    closed = []

    class Body:
        def __iter__(self):
            yield b"a"
            raise OSError("disk")

        def close(self):
            closed.append(traffic.in_flight)

    traffic.count_outcomes(True)
    app = WsgiMiddleware(lambda environ, start: Body(), Host(traffic), Management(["/admin/"]))
    for path in ("/admin", "/admin/x", "/health"):
        app({"PATH_INFO": path}, None)
    assert traffic.in_flight == 0
    response = app({"PATH_INFO": "/administrators"}, None)
    with pytest.raises(OSError, match="disk"):
        list(response)
    response.close()
    response.close()
    assert (closed, traffic.in_flight, traffic.outcomes()) == ([1], 0, (1, 1))


def test_an_asgi_application_without_a_lifespan_still_starts_and_closes_the_companion(traffic):
    host, messages = Host(traffic), iter(["lifespan.startup", "lifespan.shutdown"])

    async def app(scope, receive, send):
        raise ValueError("only HTTP")

    async def receive():
        return {"type": next(messages)}

    async def send(message):
        host.steps.append(message["type"])

    asyncio.run(AsgiMiddleware(app, host, Management([]))({"type": "lifespan"}, receive, send))
    assert host.steps == [
        "start",
        "lifespan.startup.complete",
        "finish",
        "close",
        "lifespan.shutdown.complete",
    ]


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        (
            " nacos-a\N{FULLWIDTH COMMA} nacos-b\N{FULLWIDTH COLON}8849\n",
            [(9848, "http://nacos-a:8848/nacos"), (9849, "http://nacos-b:8849/nacos")],
        ),
        ("http://nacos:80/registry/", [(1080, "http://nacos:80/registry")]),
        ("[::1]:8848/", [(9848, "http://[::1]:8848/nacos")]),
    ],
)
def test_the_server_comes_from_the_variables_of_the_cli(monkeypatch, text, nodes):
    monkeypatch.setenv("NACOS_SERVER_ADDR", "")
    monkeypatch.setenv("NACOS_ADDR", text)
    assert [(node.grpc_port, node.bases[0]) for node in settings.load().nodes] == nodes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"server": "http://user:secret@127.0.0.1"}, "cannot carry credentials"),
        ({"server": "127.0.0.1:port"}, "not a server address"),
        ({"port": "8000"}, "port must be"),
        ({"ip": "0.0.0.0"}, "callers can reach"),
        ({"weight": -1}, "weight must be"),
        ({"enabled": "false"}, "True or False"),
        ({"version": 1.10}, "must be strings"),
        ({"always_on": "audit"}, "list of names"),
        ({"management_paths": ["/"]}, "no request would count"),
    ],
)
def test_bad_settings_are_refused_at_once(options, message):
    with pytest.raises((ValueError, TypeError), match=message) as raised:
        Companion("orders", **options)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import nacosctl.cli", ["v2", "grpc", "nacosctl.companion"]),
        (
            "import nacosctl.companion as c; c.Companion('a')",
            ["nacosctl.nacos", "pika", "aio_pika", "celery"],
        ),
    ],
)
def test_neither_half_imports_what_it_does_not_need(code, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(unwanted) & set(loaded.split())
