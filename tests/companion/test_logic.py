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
from nacosctl.companion.provider.middleware import AsgiMiddleware, Management, WsgiMiddleware
from nacosctl.companion.provider.provider import fitted
from nacosctl.companion.provider.requests import Requests
from nacosctl.companion.provider.shutdown_wait import Holders
from nacosctl.companion.provider.work import reason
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
def requests(clock):
    requests = Requests(60, clock)
    requests.callers.address = ME
    return requests


def call(requests, header="", ip="127.0.0.9"):
    requests.end(requests.begin(header, ip))


def balancer_of(*instances):
    balancer = Balancer("orders", PROCESS)
    balancer.update(instances)
    return balancer


@pytest.mark.parametrize(
    "header", ["", PROCESS, f"{PROCESS} 127.0.0.2:80", f"{PROCESS.upper()} {ME}", f"* {ME}"]
)
def test_only_a_header_that_names_this_instance_names_the_caller(requests, header):
    call(requests, header)
    call(requests, f"{PROCESS} {ME}", "127.0.0.8")
    assert requests.callers.recent() == ([PROCESS, "127.0.0.9"], [])


def test_a_caller_with_no_report_is_still_calling_when_its_long_call_ends(requests, clock):
    callers = [requests.begin("", "127.0.0.9"), requests.begin(f"{PROCESS} {ME}", "127.0.0.8")]
    requests.callers.switched(online=False)
    clock.now += 30
    for caller in callers:
        requests.end(caller)
    assert requests.callers.recent()[1] == ["127.0.0.9"]
    clock.now += 4
    assert requests.callers.recent()[1] == []


@pytest.mark.parametrize(("gaps", "quiet"), [([], 4), ([1], 4), ([10, 1], 20), ([45], 60)])
def test_a_caller_is_calling_for_twice_its_longest_gap_since_the_switch(requests, clock, gaps, quiet):
    call(requests)
    clock.now += 100
    requests.callers.switched(online=False)
    for gap in [0, *gaps]:
        clock.now += gap
        call(requests)
    clock.now += quiet - 0.01
    assert requests.callers.recent()[1] == ["127.0.0.9"]
    clock.now += 0.02
    assert requests.callers.recent() == (["127.0.0.9"], [])


def test_a_reporting_caller_is_exempt_for_a_second_and_forgotten_after_ten_minutes(requests, clock):
    requests.callers.switched(online=False)
    for step, calling in [(0.9, []), (0.2, [PROCESS])]:
        clock.now += step
        call(requests, f"{PROCESS} {ME}")
        assert requests.callers.recent() == ([PROCESS], calling)
    clock.now += 601
    assert requests.callers.recent() == ([], [])


def test_quiet_times_change_only_with_the_mark_or_in_steps_while_offline(requests, clock):
    call(requests)
    clock.now += 7.5
    assert requests.callers.quiet(0) == {}
    assert requests.callers.quiet(1) == {"127.0.0.9": 7}
    clock.now += 5
    assert requests.callers.quiet(1) == {"127.0.0.9": 7}
    requests.callers.switched(online=False)
    assert requests.callers.quiet(1) == {"127.0.0.9": 10}
    clock.now += 100
    assert requests.callers.quiet(1) == {"127.0.0.9": 60}
    call(requests)
    assert requests.callers.quiet(1) == {}


@pytest.mark.parametrize(("seconds", "bound"), [(0, "1"), (0.125, "130"), (0.25, "250"), (9999, "100000")])
def test_a_call_counts_under_the_next_bound_and_a_stream_under_none(requests, clock, seconds, bound):
    requests.outcomes.count(True)
    plain, stream = requests.begin("", "127.0.0.9"), requests.begin("", "127.0.0.9", is_stream=True)
    clock.now += seconds
    requests.answered(plain)
    clock.now += 5  # a background task
    plain.handled = stream.handled = stream.failed = True
    requests.end(plain)
    requests.end(stream)
    assert requests.outcomes.counts() == (2, 1, 1, {bound: 1})


def test_only_a_stream_that_is_a_minute_old_stops_holding_and_its_end_is_no_call(requests, clock):
    async def app(scope, receive, send):
        await asyncio.Event().wait()

    async def main():
        scope = {"type": "websocket", "path": "/", "headers": [], "client": ("127.0.0.9", 1)}
        socket = asyncio.ensure_future(AsgiMiddleware(app, Host(requests), Management([]))(scope, None, None))
        await asyncio.sleep(0)
        slow = requests.begin(f"{PROCESS} {ME}", "127.0.0.8")
        requests.callers.switched(online=False)
        clock.now += 59
        assert (requests.busy(), requests.standing_streams()) == ({"requests", "streams"}, 0)
        clock.now += 1
        assert (requests.busy(), requests.standing_streams()) == ({"requests"}, 1)
        requests.end(slow)
        socket.cancel()
        await asyncio.wait([socket])

    asyncio.run(main())
    assert (requests.standing_streams(), requests.callers.recent()[1]) == (0, [])


@pytest.mark.parametrize(("client", "caller"), [("127.9.9.9", "a proxy"), ("127.0.0.5", "127.0.0.5")])
def test_an_end_users_address_that_a_wsgi_middleware_has_put_in_is_not_reported(requests, client, caller):
    app = WsgiMiddleware(lambda environ, start: [], Host(requests), Management([]))
    app({"REMOTE_ADDR": client, "HTTP_X_FORWARDED_FOR": "127.9.9.9, 127.1.1.1"}, None).close()
    assert requests.callers.recent()[0] == [caller]


def test_a_failure_in_a_report_holds_no_password():
    error = OSError("cannot reach amqp://shop:p@ss/w@127.0.0.1:5672/ today")
    assert reason(error) == "OSError: cannot reach amqp://127.0.0.1:5672/ today"


def test_a_library_of_an_unknown_version_is_named_and_left_alone():
    code = """
import importlib.metadata, pika
from nacosctl.companion import Companion
from nacosctl.companion.integrations.owners import OWNERS
importlib.metadata.version = lambda name: "2.0.0" if name == "pika" else "3.11"
before = pika.channel.Channel.basic_consume
Companion("orders")
print(OWNERS.not_held(), pika.channel.Channel.basic_consume is before)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "{'pika'} True\n" and "it has version 2.0.0, and 1 is needed" in ran.stderr


def test_an_sdk_that_lacks_a_private_method_is_refused_at_the_start(monkeypatch):
    monkeypatch.delattr("v2.nacos.transport.grpc_client.GrpcClient._server_request_watcher")
    with pytest.raises(RuntimeError, match=r"Install nacos-sdk-python 3\.2"):
        Companion(ip="127.0.0.1").start()


def test_any_number_of_callers_fits_in_a_report_and_the_rest_are_starred(requests):
    requests.callers.switched(online=False)
    for n in range(2000):
        call(requests, ip=f"2001:0db8:0000:0000:0000:0000:0000:{n:04x}")
    callers, calling = requests.callers.recent()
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
    assert balancer.usage() == (digest((each.address, each.weight) for each in instances), {}, set())
    balancer.update(skipped)
    with pytest.raises(NoInstance, match="orders"):
        balancer.pick()


def test_no_call_from_the_old_list_is_missing_from_busy():
    for _ in range(30):
        balancer, calls = balancer_of(A), []
        thread = threading.Thread(target=lambda b=balancer, c=calls: c.extend(b.pick() for _ in range(3000)))
        thread.start()
        balancer.update([B])
        busy = sorted(balancer.usage().busy)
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
        "watching": ConsumerReport(watching=True),
        "watching no more": ConsumerReport(watching=True),
    }
    holders.heard(reports | {"vanished": ConsumerReport(list=old), "ended": ConsumerReport(list=old)})
    holders.heard(reports)
    remaining = holders.remaining(callers=["done", "watching no more", "127.0.0.9"], goodbyes=["ended"])
    assert remaining == {"stale", "busy", "very busy", "unsure", "vanished", "watching no more", "127.0.0.9"}


class Host:
    def __init__(self, requests):
        self.steps, self._serving = [], lambda: requests
        self.start, self._finish_work, self.close = (
            lambda step=step: self.steps.append(step) for step in ("start", "finish", "close")
        )


def test_a_wsgi_body_that_fails_is_closed_once_and_counted_as_an_error(requests):
    closed = []

    class Body:
        def __iter__(self):
            yield b"a"
            raise OSError("disk")

        def close(self):
            closed.append(requests.busy())

    requests.outcomes.count(True)
    app = WsgiMiddleware(lambda environ, start: Body(), Host(requests), Management(["/admin/"]))
    for path in ("/admin", "/admin/x", "/health"):
        app({"PATH_INFO": path}, None)
    assert not requests.busy()
    response = app({"PATH_INFO": "/administrators"}, None)
    with pytest.raises(OSError, match="disk"):
        list(response)
    response.close()
    response.close()
    assert (closed, requests.busy(), requests.outcomes.counts()[:2]) == ([{"requests"}], set(), (1, 1))


def test_an_asgi_application_without_a_lifespan_still_starts_and_closes_the_companion(requests):
    host, messages = Host(requests), iter(["lifespan.startup", "lifespan.shutdown"])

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
        ({"shutdown_limit": "20s"}, "number of seconds"),
        ({"build": 7}, "build must be"),
        ({"secret_key": "secret"}, "NACOS_ACCESS_KEY is not"),
        ({"always_on": "audit"}, "list of names"),
        ({"management_paths": ["/"]}, "no request would count"),
    ],
)
def test_bad_settings_are_refused_at_once(options, message):
    with pytest.raises((ValueError, TypeError), match=message) as raised:
        Companion("orders", **options)
    assert "user:secret" not in str(raised.value)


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
