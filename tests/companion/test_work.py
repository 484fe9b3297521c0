"""pika, aio-pika, Celery and APScheduler through releases, on a real RabbitMQ."""

import itertools
import os
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager

import pika
import pytest
from celery import Celery

from testbed import python as py
from testbed.brokers import RabbitMQ
from testbed.cli import Nacosctl
from testbed.journal import Journal
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.companion.helpers import put_intent, report_of, states, unique

RETURNED = [
    "pika-blocking",
    "pika-threaded",
    "pika-generator",
    "aio-iterator",
]  # these hand prefetched messages back
QUEUES = [*RETURNED, "pika-auto-ack", "pika-select", "aio-callback", "aio-no-ack"]
MESSAGES = [*QUEUES, "celery"]
JOBS = ["job", "async-job"]


class Bench:
    def __init__(self, nacos, url, journal, nacosctl):
        self.nacos, self.service, self.journal = nacos, unique(), journal
        self.live, self.standby = "v1", "v2"
        self.sent = defaultdict(Counter)
        self.offline = []  # version, from, until
        self.url, self._nacosctl, self._ids = url, nacosctl, itertools.count()
        self._offline_since, self._released = 0, False
        self.connection = pika.Connection(pika.URLParameters(f"{url}?heartbeat=0"))
        self.channel = self.connection.channel()
        self.celery = Celery(broker=url, set_as_current=False)
        for kind in [*QUEUES, "always-queue"]:
            self.channel.queue_declare(f"{self.service}-{kind}", durable=True)
        self.workers = {version: self._workers(version) for version in ("v1", "v2")}

    def _workers(self, version):
        # Celery runs one kind of event loop with the prefork pool and another with threads.
        pool = {"v1": "prefork", "v2": "threads"}[version]
        env = {"SAMPLE_BROKER": self.url, "SAMPLE_JOURNAL": str(self.journal.folder), "SAMPLE_POOL": pool}
        always_on = ["always-job", f"{self.service}-always-queue", f"{self.service}-always-celery"]
        return [
            py.worker(
                self.nacos, self.service, version, name, env, enabled=version == "v1", always_on=always_on
            )
            for name in ("queue_worker", "celery_worker")
        ]

    def send(self, kind, **options):
        item, queue = f"m{next(self._ids)}", f"{self.service}-{kind}"
        if kind.endswith("celery"):
            self.celery.send_task("handle", [kind, item], queue=queue, **options)
        else:
            self.channel.basic_publish("", queue, item)
        self.sent[kind][item] += 1
        return item

    @contextmanager
    def stream(self):
        stopped = threading.Event()

        def produce():
            while not stopped.wait(0.05):
                for kind in MESSAGES:
                    self.send(kind)

        (thread := threading.Thread(target=produce)).start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()

    @contextmanager
    def switching(self):
        """Swaps the versions. The command has ended when the block has."""
        arguments = (
            ["rollback", "--to", self.standby] if self._released else ["promote", "--version", self.standby]
        )
        self.offline.append((self.standby, self._offline_since, time.time()))
        command = self._nacosctl.start(
            self.nacos, self.service, *arguments, "--assume-after", "0", "--timeout", "90s"
        )
        yield command
        assert states(command.wait(), "drains") == ["drained"] * 2
        self._offline_since, self._released = time.time(), not self._released
        self.live, self.standby = self.standby, self.live

    def wait_for(self, kinds, event="end"):
        since = time.time()
        for kind in kinds:
            wait_until(
                lambda kind=kind: self.journal.entries(event, kind, self.live, since),
                f"{kind} on {self.live}",
            )

    def busy(self):
        return {
            name for report in py.provider_reports(self.nacos, self.service).values() for name in report.busy
        }

    def check(self):
        for kind in MESSAGES:
            wait_until(
                lambda kind=kind: self.sent[kind].keys() <= self.journal.counts("end", kind).keys(),
                f"all of {kind}",
            )
            assert self.journal.counts("start", kind) == self.sent[kind]
        for version, since, until in [*self.offline, (self.standby, self._offline_since, time.time())]:
            entries = [
                *self.journal.entries("start", None, version, since),
                *self.journal.entries("end", None, version, since),
            ]
            assert [e for e in entries if e.time < until and e.kind in [*MESSAGES, *JOBS, "one-off"]] == []


@pytest.fixture(scope="module")
def bench(nacos3, tmp_path_factory):
    with RabbitMQ() as rabbitmq, Nacosctl() as nacosctl:
        bench = Bench(nacos3, rabbitmq.url, Journal(tmp_path_factory.mktemp("work")), nacosctl)
        # Messages are waiting when v2 boots, so a consumer that starts for a moment gets one.
        for kind in MESSAGES:
            bench.send(kind)
        with bench.connection, bench.celery, together(*bench.workers["v2"]):
            # An offline version still serves what is opted out, and the queues that are its alone.
            for kind in ("always-queue", "always-celery"):
                bench.send(kind)
            for kind in ("always-queue", "always-celery", "always-job"):
                wait_until(lambda kind=kind: bench.journal.entries("end", kind, "v2"), f"{kind} on v2")
            with together(*bench.workers["v1"]):
                bench.check()
                yield bench


def test_five_releases_and_rollbacks_lose_and_repeat_nothing(bench):
    with bench.stream():
        for _ in range(10):
            with bench.switching():
                pass
            bench.wait_for([*MESSAGES, *JOBS])
    bench.check()
    assert sorted(entry.version for entry in bench.journal.entries("end", "one-off")) == ["v1", "v2"]


def test_what_is_running_holds_the_release_by_name_and_what_waits_goes_to_the_new_version(bench):
    old = bench.live
    with ExitStack() as slow:
        for kind in [*MESSAGES, *JOBS]:
            slow.enter_context(bench.journal.slow(kind))
        backlog = {kind: {bench.send(kind) for _ in range(3)} for kind in MESSAGES}
        for kind in [*MESSAGES, *JOBS]:
            wait_until(lambda kind=kind: bench.journal.unfinished(kind, old), f"{kind} to start")
        with bench.switching() as command:
            names = {f"queue {bench.service}-{kind}" for kind in QUEUES} | {
                "task handle",
                "job job",
                "job async-job",
            }
            wait_until(lambda: bench.busy() == names, "the work to be named")
            assert command.code is None
            slow.close()
    bench.check()
    for kind in RETURNED:
        assert len(backlog[kind] & {entry.id for entry in bench.journal.entries("start", kind, old)}) == 1


def test_a_celery_task_with_a_countdown_moves_to_the_new_version(bench):
    old, new = (bench.workers[version][1].process for version in (bench.live, bench.standby))
    task = bench.celery.send_task("handle", ["never", "-"], queue=f"{bench.service}-celery", countdown=1500)
    wait_until(lambda: task.id in old.log(), "the old version to hold it")
    with bench.switching():
        pass
    wait_until(lambda: task.id in new.log(), "the new version to get it")


def test_an_offline_version_still_reads_its_exclusive_queue(bench):
    def delivered():
        bench.channel.basic_publish("", f"{bench.service}-private-{bench.standby}", "reply")
        return bench.journal.entries("end", "private", bench.standby)

    wait_until(delivered, "the reply")


def test_a_canary_reads_its_own_queues_and_a_listener_that_cannot_start_is_reported(bench, service, tmp_path):
    nacos, journal, own = bench.nacos, Journal(tmp_path), "7b1d0c52-8f0e-4a3b-9d55-0c2f6a1e9b44"
    env = {"SAMPLE_BROKER": bench.url, "SAMPLE_JOURNAL": str(tmp_path)}
    apps = [
        py.worker(nacos, service, "v2", name, env, enabled=False) for name in ("listeners", "celery_worker")
    ]
    rival = bench.connection.channel()
    for kind in own, "celery":
        rival.queue_declare(f"{service}-{kind}", durable=True)
    rival.basic_publish("", f"{service}-{own}", "refresh")
    tag = rival.basic_consume(f"{service}-celery", print, exclusive=True)

    def reported(field):
        reports = py.provider_reports(nacos, service).values()
        return sorted(
            name.replace(f"{service}-", "") for report in reports for name in getattr(report, field)
        )

    with together(*apps):
        wait_until(lambda: reported("not_held") == ["queue auto-delete (auto-delete)"], "it to be named")
        assert reported("starting") == reported("failed") == journal.entries("start") == []
        put_intent(nacos, service, v2="canary")
        for report in py.provider_reports(nacos, service).values():
            Registry(nacos).update(service, "127.0.0.1", report.port, enabled=True)
            report_of(nacos, service, report.port, lambda report: report.state == "online")
        wait_until(lambda: journal.entries("end", own), "the canary to read its own queue")
        assert reported("failed") == []

        put_intent(nacos, service, v2="live")
        failures = {"queue aio": "NOT_FOUND", "queue pika": "NOT_FOUND", "queue celery": "ACCESS_REFUSED"}
        wait_until(
            lambda: all(
                any(name.startswith(queue) and why in name for name in reported("failed"))
                for queue, why in failures.items()
            ),
            "the failures to be reported",
        )
        apps[1].stop()
        rival.basic_cancel(tag)
        for kind in "aio", "pika":
            rival.queue_declare(f"{service}-{kind}", durable=True)
        wait_until(lambda: reported("failed") == reported("starting") == [], "the listeners to start")
        assert report_of(nacos, service, None).shared_work


def test_sigterm_finishes_the_work_in_hand_and_leaves_the_rest(bench):
    workers = bench.workers[bench.live]
    with bench.stream():
        with ExitStack() as slow:
            for kind in MESSAGES:
                slow.enter_context(bench.journal.slow(kind))
                wait_until(lambda kind=kind: bench.journal.unfinished(kind, bench.live), f"{kind} to start")
            for worker in workers:
                os.kill(worker.process.pid, signal.SIGTERM)
                wait_until(
                    lambda worker=worker: "All callers have let go" in worker.process.log(), "it to leave"
                )
                assert worker.process.alive
        for worker in workers:
            worker.process.wait(120)
        assert [kind for kind in MESSAGES if bench.journal.unfinished(kind, bench.live)] == []
        for worker in [worker.start() for worker in workers]:
            worker.ready()
        bench.wait_for(MESSAGES)
    bench.check()
