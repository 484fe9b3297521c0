"""One application with the starter and without, online throughout."""

import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from testbed.brokers import RocketMQ
from testbed.ports import free_port
from testbed.registry import Registry

ROCKETMQ = ["rocketmq", "rocketmq-orderly", "rocketmq-broadcast", "rocketmq-binding"]
QUEUES = ["rabbit", "rabbit-direct", "rabbit-binding", "kafka", "kafka-binding", "redis", *ROCKETMQ]
BROADCASTS = ["bus", "rabbit-anonymous", "rabbit-auto-delete"]
EACH_SECOND = ["scheduled", "scheduled-async", "scheduled-configured", "scheduled-locked", "quartz"]
AT_START_UP = ["scheduled-daily", "scheduled-daily-async", "quartz-daily", "quartz-once"]
PROFILES = [*QUEUES, "bindings", "rabbit-own", "producer", "routing"]
PROFILES += ["scheduled", "scheduled-variants", "quartz", "quartz-rare"]


@pytest.fixture(scope="module")
def both(open_bench, kafka, rabbitmq, redis):
    with ExitStack() as stack:
        brokers = {"kafka": kafka, "rabbitmq": rabbitmq, "redis": redis}
        benches = [stack.enter_context(open_bench(**brokers, full=True)) for _ in range(2)]
        topics = [f"{bench.workload.service}-{kind}" for bench in benches for kind in ROCKETMQ]
        rocketmq = stack.enter_context(RocketMQ(*topics))
        for bench, starter in zip(benches, [True, False], strict=True):
            bench.workload.rocketmq = rocketmq
            bench.deploy("v1", PROFILES, starter=starter)
        for bench in benches:
            bench.workers["v1"].ready()
        yield benches


@contextmanager
def answering(text):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", free_port()), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def test_calls_are_routed_alike(both, nacos3):
    plain, tagged, same = (f"{both[0].workload.service}-{kind}" for kind in ("plain", "tagged", "same"))
    registry = Registry(nacos3)

    def routes(bench):
        url = f"http://{bench.workers['v1'].address}/call"
        with httpx.Client(trust_env=False, timeout=60) as client:

            def shares(service, tag="none"):
                query = {"service": service, "tag": tag}
                return Counter(client.get(url, params=query).raise_for_status().text for _ in range(12))

            # Which instance is preferred is left to chance.
            return [shares(plain), shares(tagged), shares(tagged, "gray"), len(shares(same))]

    with ExitStack() as stack:
        stack.callback(registry.close)
        for name, tag, weight in [("a", "none", 1), ("b", "none", 2), ("c", "gray", 3)]:
            port = stack.enter_context(answering(name))
            registry.register(plain, "127.0.0.1", port)
            registry.register(tagged, "127.0.0.1", port, weight=weight, metadata={"tag": tag})
            registry.register(same, "127.0.0.1", port, weight=weight)
        for service in plain, tagged, same:
            registry.settle(service)
        with_starter, without = map(routes, both)
    assert with_starter == without == [{"a": 4, "b": 4, "c": 4}, {"a": 6, "b": 6}, {"c": 12}, 1]


def test_the_same_messages_are_handled(both):
    sent = Counter(f"message{n}" for n in range(10))

    def handled(bench):
        for message in sent:
            for kind in [*QUEUES, "broadcast", "bus"]:
                bench.workers["v1"].post("send", kind=kind, id=message)
        bench.wait_for(QUEUES + BROADCASTS, times=len(sent), since=0)
        return {kind: bench.journal.counts("start", kind) for kind in QUEUES + BROADCASTS}

    with_starter, without = map(handled, both)
    assert with_starter == without == dict.fromkeys(QUEUES + BROADCASTS, sent)


def test_the_same_jobs_run(both):
    first = int(time.time()) + 1
    seconds = Counter(str(first + n) for n in range(3))

    def runs(bench):
        bench.workers["v1"].post("quartz/once", kind="reminder")
        bench.wait_for(EACH_SECOND, times=5)
        each_second = bench.journal.counts("start", "quartz")
        rare = [len(bench.journal.entries("start", kind)) for kind in [*AT_START_UP, "reminder"]]
        return rare, {second: each_second[second] for second in seconds}

    with_starter, without = map(runs, both)
    assert with_starter == without == ([1] * 5, seconds)
