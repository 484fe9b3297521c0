"""No call outlives its end in a consumer's report, however it ends."""

import asyncio
import random
import socket
from contextlib import suppress

import httpx
import pytest

from nacosctl.companion import Companion, Instance, NoInstance
from nacosctl.companion.consumer import balancer as balancing
from nacosctl.companion.consumer import dependency
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.consumer.transports import AsyncTransport
from testbed import python as py
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry


async def serve(reader, writer):
    with suppress(OSError, asyncio.IncompleteReadError):
        await reader.readuntil(b"\r\n\r\n")
        for part in b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n", b"o", b"k":
            await asyncio.sleep(0)
            writer.write(part)
    writer.close()


async def streamed(client):
    async with client.stream("GET", "/") as response:
        async for _ in response.aiter_raw():
            await asyncio.sleep(0)


def test_a_storm_of_cancelled_calls_leaves_none_in_flight():
    balancer, dice, outcomes = Balancer("orders", "0123456789ab"), random.Random(1), set()

    async def pick():
        await asyncio.sleep(0)
        return balancer.pick()

    async def cancelled(call):
        """After any number of turns of the loop, and again at each turn of its clean-up."""
        task = asyncio.ensure_future(call)
        for _ in range(dice.randrange(60)):
            await asyncio.sleep(0)
        while task.cancel():
            await asyncio.sleep(0)
        outcomes.add("cancelled" if task.cancelled() else task.exception())
        return task  # whose traceback keeps the call alive, so that only a real close counts

    async def storm():
        async with await asyncio.start_server(serve, "127.0.0.1", port := free_port()):
            balancer.update([Instance("127.0.0.1", port)])
            inner = httpx.AsyncHTTPTransport(verify=False, limits=httpx.Limits(max_connections=None))
            client = httpx.AsyncClient(transport=AsyncTransport(pick, inner), base_url="http://orders")
            tasks = []
            for _ in range(40):
                calls = [dice.choice([lambda c: c.get("/"), streamed])(client) for _ in range(10)]
                tasks += await asyncio.gather(*map(cancelled, calls))
            assert balancer.in_flight == 0

    asyncio.run(storm())
    assert {"cancelled", None} <= outcomes


def test_calls_have_an_age_a_standing_stream_is_apart_and_a_dropped_response_holds_nothing(
    nacos3, service, monkeypatch
):
    monkeypatch.setattr(dependency, "_AGE_STEP", 1)
    registry = Registry(nacos3)

    def answer(request):
        kind = "text/event-stream; charset=utf-8" if request.url.path == "/events" else "text/plain"
        return httpx.Response(200, content=iter([b"."]), headers={"Content-Type": kind})

    def until(**fields):
        def reported():
            reports = py.consumer_reports(nacos3, service).values()
            return next((r for r in reports if fields.items() <= vars(r).items()), None)

        return wait_until(reported, f"a report with {fields}")

    with Companion(ip="127.0.0.1", server=nacos3.address, standing_stream_after=1) as companion:
        transport = companion.transport(service, inner=httpx.MockTransport(answer))
        client, responses = httpx.Client(transport=transport, base_url="http://orders"), {}
        for port, path in enumerate(["/slow", "/events", "/dropped"], 1):

            def only_choice(port=port):
                with suppress(NoInstance), companion.pick(service) as call:
                    return call.instance.port == port

            registry.register(service, "127.0.0.1", port)
            if port > 1:
                registry.deregister(service, "127.0.0.1", port - 1)
            wait_until(lambda: all(only_choice() for _ in range(40)), "the list to change")
            responses[path] = client.send(client.build_request("GET", path), stream=True)
        del responses["/dropped"]
        registry.deregister(service, "127.0.0.1", 3)

        until(busy=["127.0.0.1:1"], streams=["127.0.0.1:2"])
        wait_until(lambda: until(busy=["127.0.0.1:1"]).ages.get("127.0.0.1:1", 0) >= 3, "the call's age")
        responses["/slow"].close()
        until(busy=[], ages={}, streams=["127.0.0.1:2"])
        responses["/events"].close()
        until(busy=[], streams=[])


def test_a_nacos_that_hangs_holds_calls_once_and_takes_no_thread_of_the_application(monkeypatch):
    monkeypatch.setattr(balancing, "_FIRST_LIST", 0.3)

    async def calls(companion):
        asyncio.get_running_loop().run_in_executor = None  # to use it would raise a TypeError
        return await asyncio.gather(*(companion.apick("stock") for _ in range(50)), return_exceptions=True)

    with (
        socket.create_server(("127.0.0.1", port := free_port())),  # it accepts, and never answers
        Companion(ip="127.0.0.1", server=f"127.0.0.1:{port - 1000}") as companion,
    ):
        assert {type(each) for each in asyncio.run(calls(companion))} == {NoInstance}
        monkeypatch.setattr(companion._balancer("stock", "").loaded, "wait", None)
        with pytest.raises(NoInstance, match="Nacos has not sent"):
            companion.pick("stock")
