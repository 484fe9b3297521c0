"""Real brokers, and two versions of a worker switched by the real command."""

import math
import time
import uuid
from contextlib import ExitStack, contextmanager
from functools import cached_property

import pytest

from testbed.brokers import Kafka, RabbitMQ, Redis, RocketMQ
from testbed.cli import Nacosctl
from testbed.journal import Journal
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.worker import Workload

PATIENCE = 180
NEVER_HELD = {"bus", "jms", "rabbit-anonymous", "rocketmq-broadcast"}


class Bench:
    """A service's workers, and the periods in which nacosctl had said that each was not working."""

    def __init__(self, workload, stack):
        self.workload = workload
        self.journal = workload.journal
        self.workers = {}
        self.live = self.standby = None
        self._stack = stack
        self._command = stack.enter_context(Nacosctl())
        self._quiet = {}

    def run(self, application):
        self._stack.callback(application.close)
        self._stack.callback(self._keep_log, application)
        return application.start()

    def _keep_log(self, application):
        version = application.properties["worker.version"]
        (self.journal.folder / f"{version}.log").write_text(application.process.log())

    def deploy(self, version, kinds, *, enabled=True, **settings):
        """Returns at once. With the kind "producer" it sends the messages too, which saves a JVM."""
        self._quiet[version] = [] if enabled else [[0, math.inf]]
        self.live, self.standby = (version, self.standby) if enabled else (self.live, version)
        self.workers[version] = self.run(self.workload.worker(version, kinds, enabled=enabled, **settings))
        if "producer" in kinds:
            self.producer = self.workers[version]
        return self.workers[version]

    def register_idle(self, version):
        """A live version that does no work, and so needs no process."""
        registry = Registry(self.workload.nacos)
        self._stack.callback(registry.close)
        registry.register(self.workload.service, "127.0.0.1", free_port(), version=version)
        registry.settle(self.workload.service)
        self.live, self._quiet[version] = version, []

    def put_online(self, version, *options):
        self._expect_work(version)
        self.nacosctl("online", "--version", version, *options).wait()

    def nacosctl(self, *arguments):
        # Nothing calls these workers, so there is no consumer to wait for.
        env = {"NACOSCTL_ASSUME_AFTER": "0"}
        return self._command.start(self.workload.nacos, self.workload.service, *arguments, env=env)

    @contextmanager
    def switching(self, *arguments):
        """Puts the standby online, by default with promote. The block runs alongside the command."""
        self._expect_work(self.standby)
        self.live, self.standby = self.standby, self.live
        command = self.nacosctl(*(arguments or ("promote", "--version", self.live)))
        yield command
        command.wait()
        self._quiet[self.standby].append([time.time(), math.inf])

    def switch(self, *arguments):
        with self.switching(*arguments) as command:
            return command

    def canary(self):
        """Gives the standby half of the calls. A switch ends that."""
        self._expect_work(self.standby)
        self.nacosctl("promote", "--version", self.standby, "--until", "50").wait()

    @contextmanager
    def both_online(self):
        self.put_online(self.standby)
        yield
        self.nacosctl("offline", "--version", self.standby).wait()
        self._quiet[self.standby].append([time.time(), math.inf])

    def _expect_work(self, version):
        period = self._quiet[version][-1]
        period[1] = min(period[1], time.time())

    def kinds_run_on(self, version, since=0):
        return {entry.kind for entry in self.journal.entries("start", version=version, since=since)}

    def wait_for(self, kinds, version=None, times=1, event="end", since=None):
        """Until each kind has been handled so many more times, by default by the live version."""
        version, since = version or self.live, time.time() if since is None else since
        for kind in kinds:
            wait_until(
                lambda kind=kind: len(self.journal.entries(event, kind, version, since)) >= times,
                f"{kind} to {event} on {version}",
                PATIENCE,
                process=self.workers[version].process,
            )

    @contextmanager
    def slow(self, kinds, version=None, messages=()):
        """Enters when each kind has work in hand that ends only on exit, or when the result is called."""
        since = time.time() - 0.001
        with ExitStack() as flags:
            for kind in kinds:
                flags.enter_context(self.journal.slow(kind))
                for message in messages:
                    self.producer.send(kind, message)
            self.wait_for(kinds, version, event="slow", since=since)
            yield flags.close

    @cached_property
    def producer(self):
        return self.run(self.workload.producer()).ready()

    def assert_each_message_once(self, kinds):
        for kind in kinds:
            assert self.journal.entries("sent", kind)
            assert (kind, *self.journal.lost_and_repeated(kind, PATIENCE)) == (kind, {}, {})
        assert self.journal.entries("interrupted") == []

    def assert_no_work_while_offline(self):
        entries = self.journal.entries("start") + self.journal.entries("end")
        assert [
            entry
            for entry in entries
            for begin, end in self._quiet.get(entry.version, [])
            if begin < entry.time < end and entry.kind not in NEVER_HELD
        ] == []


@pytest.fixture(scope="module")
def kafka():
    with Kafka() as broker:
        yield broker


@pytest.fixture(scope="module")
def rabbitmq():
    with RabbitMQ() as broker:
        yield broker


@pytest.fixture(scope="module")
def redis():
    with Redis() as broker:
        yield broker


@pytest.fixture(scope="session")
def open_bench(nacos3, tmp_path_factory):
    @contextmanager
    def opened(rocketmq_kinds=(), **settings):
        service = f"worker-{uuid.uuid4().hex[:10]}"
        with ExitStack() as stack:
            if rocketmq_kinds:
                topics = (f"{service}-{kind}" for kind in rocketmq_kinds)
                settings["rocketmq"] = stack.enter_context(RocketMQ(*topics))
            yield Bench(
                Workload(nacos3, service, Journal(tmp_path_factory.mktemp("work")), **settings), stack
            )

    return opened
