"""A rolling update by the readiness probe alone."""

import json
import os
import signal
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from nacosctl.protocol import carrier, names
from nacosctl.protocol.digest import digest
from testbed import maven, python, spring, spring_build
from testbed.load import Load
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.server import Server

LONG = 600  # so that no pod is ready only because its time has run out


class Pod:
    def __init__(self, app, probe):
        self.app, self._probe = app, f"http://{app.address}{probe}"

    def probe(self):
        try:
            return httpx.get(
                self._probe, headers={"User-Agent": "kube-probe/1.33"}, timeout=30, trust_env=False
            ).status_code
        except httpx.TransportError:
            return None

    def until(self, status):
        wait_until(
            lambda: self.probe() == status, f"the probe to give {status}", 180, process=self.app.process
        )

    def stays(self, status):
        for _ in range(8):
            assert self.probe() == status
            time.sleep(0.25)


def spring_pod(nacos, service, version, enabled=True, readiness_timeout=LONG):
    properties = {
        "spring.main.cloud-platform": "kubernetes",
        "spring.cloud.nacos.config.enabled": False,
        "spring.config.on-not-found": "ignore",
        "shop.greeting": "hello",
        "nacosctl.readiness-timeout": readiness_timeout,
        f"{spring.DISCOVERY}.metadata.version": version,
        f"{spring.DISCOVERY}.instance-enabled": enabled,
    }
    classpath = maven.classpath(spring_build.APPS / "shop", "-Pservices")
    app = spring.Application(nacos, classpath, "shop.orders.Orders", service, properties)
    return Pod(app, "/actuator/health/readiness")


def python_pod(nacos, service, version, readiness_timeout=LONG, **options):
    return Pod(
        python.provider(nacos, service, version, readiness_timeout=readiness_timeout, **options), "/readyz"
    )


@pytest.fixture
def start():
    with ExitStack() as running:

        def start(pod):
            running.push(pod.app.start())
            return pod

        yield start


@contextmanager
def lagging_consumer(nacos, service):
    """The report of a consumer that has frozen. Nacos would drop a real one's before a busy JVM has started."""
    process, registry = names.new_process_id(), Registry(nacos)
    report = {"app": "frozen", "stack": "python", "host": "127.0.0.1", "list": digest([])}
    (line,) = carrier.split(process, 1, json.dumps(report))
    where = (names.consumers("DEFAULT_GROUP", service), *names.report_address(process))
    registry.register(*where, metadata={carrier.METADATA_KEY: line}, group=names.GROUP)
    wait_until(lambda: process in python.consumer_reports(nacos, service), "the report")
    yield
    registry.deregister(*where, group=names.GROUP)


def test_one_replica_is_replaced_without_a_failed_call(nacos3, service, start):
    """As the Deployment controller does with maxSurge 1: the old pod gets SIGTERM when the new one is ready."""
    old = start(python_pod(nacos3, service, "v1"))
    old.until(200)
    with python.consumer(nacos3, service) as consumer, Load(consumer.url) as load:
        for version, pod in ("v2", spring_pod), ("v3", python_pod):
            new = start(pod(nacos3, service, version))
            new.until(200)
            old.app.process.stop()
            assert all(call.body.endswith(version) for call in load.wait_for(10))
            old = new
    assert [call.body for call in load.calls if not call.ok] == []


@pytest.mark.parametrize("pod", [spring_pod, python_pod])
def test_a_pod_is_ready_when_the_last_consumer_has_it_or_has_gone_and_stays_so(nacos3, service, start, pod):
    registry = Registry(nacos3)
    with python.silent_subscriber(nacos3, service):
        with lagging_consumer(nacos3, service):
            new = start(pod(nacos3, service, "v1"))
            new.app.ready()
            new.stays(503)
        new.until(200)
    with lagging_consumer(nacos3, service):
        registry.update(service, "127.0.0.1", new.app.port, enabled=False)
        wait_until(lambda: "is offline" in new.app.process.log(), "it to go offline")
        new.stays(200)


@pytest.mark.parametrize("pod", [spring_pod, python_pod])
def test_a_pod_that_is_deployed_offline_is_ready(nacos3, service, start, pod):
    with lagging_consumer(nacos3, service):
        start(pod(nacos3, service, "v2", enabled=False)).until(200)


def test_a_worker_that_joins_a_ready_pod_is_ready_at_once(nacos3, service, start):
    pod = start(python_pod(nacos3, service, "v1", framework="flask", workers=2))
    wait_until(lambda: pod.app.process.log().count("is ready") == 2, "both workers", 120)
    with lagging_consumer(nacos3, service):
        os.kill(pod.app.process.pid, signal.SIGTTIN)  # gunicorn adds a worker
        wait_until(lambda: pod.app.process.log().count("is ready") == 3, "a third worker", 120)
        pod.stays(200)


@pytest.mark.servers
def test_a_pod_that_cannot_reach_nacos_is_ready_when_its_time_is_up(service, start):
    away = Server("3.1", f"127.0.0.1:{free_port()}")
    pod = start(python_pod(away, service, "v1", readiness_timeout=2))
    pod.until(200)
    wait_until(lambda: "yet: Nacos" in pod.app.process.log(), "the warning")
