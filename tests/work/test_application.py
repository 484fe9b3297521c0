"""What the application itself says about its listeners still counts."""

import time

import pytest

from testbed.spring import DISCOVERY

BROKERS = ["rabbit", "kafka"]
LATE = ["rabbit-late", "kafka-late"]


@pytest.fixture(scope="module")
def bench(open_bench, kafka, rabbitmq):
    """v1 does no work, so whatever is sent waits for v2. The tests go on from one another."""
    with open_bench(kafka=kafka, rabbitmq=rabbitmq) as bench:
        bench.register_idle("v1")
        stopped = {"worker.auto-startup": False}
        bench.deploy("v2", [*BROKERS, "producer"], enabled=False, properties=stopped).ready()
        yield bench


def tell(bench, action):
    for broker in BROKERS:
        bench.workers["v2"].post(f"{broker}/{action}")


def assert_stopped_while_online(bench):
    """The late listeners show that there was time to handle a message."""
    before = [bench.journal.counts("start", kind) for kind in BROKERS]
    with bench.producer.stream(*BROKERS, *LATE):
        bench.switch()
        bench.wait_for(LATE, times=10)
    assert [bench.journal.counts("start", kind) for kind in BROKERS] == before


def test_going_online_starts_a_listener_that_was_created_offline_and_none_without_auto_startup(bench):
    for kind in LATE:
        bench.producer.send(kind, "early")
    tell(bench, "add")
    bench.nacosctl("wait", "--drained", "--version", "v2").wait()
    assert_stopped_while_online(bench)
    bench.assert_no_work_while_offline()


def test_a_listener_that_the_application_starts_while_offline_waits_until_it_is_online(bench):
    with bench.producer.stream(*BROKERS, *LATE):
        bench.switch()
        tell(bench, "start")
        bench.nacosctl("wait", "--drained", "--version", "v2").wait()
        bench.switch()
    bench.assert_each_message_once(BROKERS + LATE)
    bench.assert_no_work_while_offline()


def test_a_listener_that_the_application_has_stopped_stays_stopped(bench):
    tell(bench, "stop")
    bench.switch()
    assert_stopped_while_online(bench)

    tell(bench, "start")
    bench.assert_each_message_once(BROKERS)
    bench.switch()
    tell(bench, "stop")  # while nacosctl has them stopped too
    assert_stopped_while_online(bench)


def test_opted_out_listeners_and_broadcasts_work_offline(open_bench, kafka, rabbitmq):
    offline = ["rabbit", "kafka", "rocketmq", "rocketmq-broadcast"]
    held = ["rabbit-direct"]
    with open_bench(["rocketmq", "rocketmq-broadcast"], kafka=kafka, rabbitmq=rabbitmq) as bench:
        exclude = f"rabbit {bench.workload.service}-rabbit,kafka orders,rocketmq *-rocketmq"
        bench.register_idle("v1")
        properties = {"nacosctl.work.exclude": exclude}
        bench.deploy("v2", [*offline, *held, "producer"], enabled=False, properties=properties).ready()
        with bench.producer.stream(*offline, *held):
            bench.wait_for(offline, "v2")
            assert bench.kinds_run_on("v2") == {*offline}
            bench.switch()
            bench.wait_for(offline + held)
            bench.switch()
            offline_since = time.time()
            bench.wait_for(offline, "v2", times=10)
            assert bench.kinds_run_on("v2", offline_since) == {*offline}


def test_an_application_that_does_not_register_is_left_alone(open_bench, kafka, rabbitmq):
    kinds = [*BROKERS, "scheduled", "quartz"]
    unregistered = {f"{DISCOVERY}.register-enabled": False}
    with open_bench(kafka=kafka, rabbitmq=rabbitmq) as bench:
        bench.deploy("v1", [*kinds, "producer"], enabled=False, properties=unregistered).ready()
        with bench.producer.stream(*BROKERS):
            bench.wait_for(kinds, "v1")
        bench.assert_each_message_once(BROKERS)
