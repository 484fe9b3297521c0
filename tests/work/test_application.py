"""What the application itself says about its listeners still counts."""

import time

import pytest

from testbed.spring import DISCOVERY

BROKERS = ["rabbit", "kafka"]
LATE = ["rabbit-late", "kafka-late"]


@pytest.fixture
def bench(open_bench, kafka, rabbitmq):
    with open_bench(kafka=kafka, rabbitmq=rabbitmq) as bench:
        yield bench


def deploy_both(bench, **properties):
    """v1 does no work, so whatever is sent waits for v2."""
    workers = bench.deploy("v1", []), bench.deploy("v2", BROKERS, enabled=False, properties=properties)
    return [worker.ready() for worker in workers][1]


def tell(worker, action):
    for broker in BROKERS:
        worker.post(f"{broker}/{action}")


def assert_stopped_while_online(bench):
    """The late listeners show that there was time to handle a message."""
    before = [bench.journal.counts("start", kind) for kind in BROKERS]
    bench.switch()
    with bench.producer.stream(*BROKERS, *LATE):
        bench.wait_for(LATE, times=20)
    assert [bench.journal.counts("start", kind) for kind in BROKERS] == before


def test_a_listener_that_the_application_keeps_stopped_stays_stopped(bench):
    worker = deploy_both(bench, **{"worker.auto-startup": False})
    tell(worker, "add")
    assert_stopped_while_online(bench)

    tell(worker, "start")
    bench.assert_each_message_once(BROKERS)
    tell(worker, "stop")
    bench.switch()
    assert_stopped_while_online(bench)

    tell(worker, "start")
    bench.assert_each_message_once(BROKERS)
    bench.switch()
    tell(worker, "stop")  # while nacosctl has them stopped too
    assert_stopped_while_online(bench)


def test_listeners_started_or_created_while_offline_wait_until_it_is_online(bench):
    worker = deploy_both(bench, **{"worker.auto-startup": False})
    with bench.producer.stream(*BROKERS, *LATE):
        tell(worker, "start")
        tell(worker, "add")
        bench.nacosctl("wait", "--drained", "--version", "v2").wait()
        for _ in range(2):
            bench.switch()
            bench.wait_for(BROKERS + LATE, times=5)
            bench.switch()
    bench.switch()
    bench.assert_each_message_once(BROKERS + LATE)
    bench.assert_no_work_while_offline()


def test_opted_out_listeners_and_broadcasts_work_offline(open_bench, kafka, rabbitmq):
    excluded = ["rabbit", "kafka", "rocketmq"]
    offline = [*excluded, "rocketmq-broadcast"]
    held = ["rabbit-direct"]
    with open_bench(["rocketmq", "rocketmq-broadcast"], kafka=kafka, rabbitmq=rabbitmq) as bench:
        exclude = f"rabbit {bench.workload.service}-rabbit,kafka orders,rocketmq *-rocketmq"
        bench.deploy("v1", [], enabled=False)
        bench.deploy("v2", offline + held, properties={"nacosctl.work.exclude": exclude})
        for worker in bench.workers.values():
            worker.ready()
        with bench.producer.stream(*offline, *held):
            bench.wait_for(offline + held)
            bench.switch()
            offline_since = time.time()
            bench.wait_for(offline, "v2", times=20)
            assert bench.kinds_run_on("v2", offline_since) == {*offline}
        bench.switch()
        bench.assert_each_message_once(held)


def test_an_application_that_does_not_register_is_left_alone(bench):
    kinds = [*BROKERS, "scheduled", "quartz"]
    unregistered = {f"{DISCOVERY}.register-enabled": False}
    bench.deploy("v1", kinds, enabled=False, properties=unregistered).ready()
    with bench.producer.stream(*BROKERS):
        bench.wait_for(kinds, "v1")
    bench.assert_each_message_once(BROKERS)
