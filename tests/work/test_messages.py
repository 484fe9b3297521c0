"""Messages through releases, on all the brokers at once."""

import os
import signal
import time

import pytest

from testbed.ports import free_port
from testbed.process import wait_until
from tests.spring.apps import until_reported

ROCKETMQ = ["rocketmq", "rocketmq-orderly", "rocketmq-binding"]
KINDS = ["rabbit", "rabbit-direct", "rabbit-binding", "kafka", "kafka-binding", "redis", *ROCKETMQ]
PROFILES = [*KINDS, "bindings", "rabbit-own", "rabbit-exclusive"]
# A consumer that has not polled for 1.5 s then counts as unresponsive.
WATCHFUL = {"spring.kafka.listener.poll-timeout": "500ms", "spring.kafka.listener.monitor-interval": "1s"}


@pytest.fixture(scope="module")
def bench(open_bench, kafka, rabbitmq, redis):
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq, redis=redis, full=True) as bench:
        bench.producer.send("kafka-new", "history")
        # Messages are waiting when the versions boot, so a listener that starts for a moment gets one.
        for kind in KINDS:
            bench.producer.send(kind, "early")
        bench.deploy("v2", [*PROFILES, "kafka-new"], enabled=False, properties=WATCHFUL).ready()
        bench.deploy("v1", PROFILES).ready()
        with bench.producer.stream(*KINDS):
            bench.wait_for(KINDS)
        yield bench


# The first three tests need a v2 that has not been live yet.


def test_a_held_kafka_consumer_raises_no_alarm(bench):
    assert bench.journal.entries("unresponsive", version="v2") == []


def test_broadcasts_reach_an_offline_instance(bench):
    with bench.producer.stream("broadcast"):
        bench.wait_for(["bus", "rabbit-anonymous"], "v2", times=10)
    assert bench.kinds_run_on("v2") == {"bus", "rabbit-anonymous"}


def test_a_canary_runs_only_its_own_listeners_and_its_new_kafka_group_loses_nothing(bench):
    bench.canary()
    bench.producer.send("kafka-new", "from-the-canary")
    with bench.producer.stream("broadcast", *KINDS):
        bench.wait_for(["rabbit-auto-delete"], "v2", times=5)
        bench.wait_for(KINDS, "v1", times=10)
    assert bench.kinds_run_on("v2") == {"bus", "rabbit-anonymous", "rabbit-auto-delete"}
    bench.switch()
    with bench.producer.stream("kafka-new", "rabbit-exclusive"):
        bench.wait_for(["kafka-new", "rabbit-exclusive"], times=20)
    handled = bench.journal.counts("end", "kafka-new")
    assert (handled["history"], handled["from-the-canary"]) == (0, 1)


def test_each_rocketmq_member_handles_a_resend(bench):
    kinds = ["rocketmq", "rocketmq-orderly"]
    with bench.both_online():
        with bench.producer.stream(*kinds):
            for version in bench.workers:
                bench.wait_for(kinds, version)
        for kind in kinds:
            bench.producer.post("resend", kind=kind, id="again")
    assert [bench.journal.counts("end", kind)["again"] for kind in kinds] == [3, 3]


def test_five_releases_and_rollbacks_lose_and_repeat_nothing(bench):
    with bench.producer.stream(*KINDS):
        for _ in range(5):
            bench.switch()
            bench.wait_for(KINDS, times=5)
            bench.switch("rollback")
            bench.wait_for(KINDS, times=5)
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()


def test_a_slow_message_finishes_once_and_those_fetched_behind_it_go_to_the_new_version(bench):
    old, backlog = bench.live, {f"backlog{n}" for n in range(60)}

    def started(version):
        return {
            kind: {entry.id for entry in bench.journal.entries("start", kind, version)} & backlog
            for kind in KINDS
        }

    with bench.slow(KINDS, messages=backlog) as finish, bench.switching() as promote:
        promote.wait_for("draining")
        # Longer than any of the libraries waits by itself: Kafka's 10 s is the most.
        bench.nacosctl("wait", "--drained", "--version", old, "--timeout", "12s").wait(code=6)
        names = [f"{kind.split('-')[0]} {bench.workload.service}-{kind}" for kind in KINDS]
        until_reported(bench.workers[old], busy=sorted(names))
        in_hand = started(old)
        finish()
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()
    assert started(old) == in_hand
    assert all(started(bench.live).values())


def test_a_binding_that_the_application_keeps_stopped_stays_stopped(bench):
    with bench.producer.stream("broadcast"):
        bench.wait_for(["bus"], times=10)
    assert bench.journal.entries("start", "stopped-binding") == []


def test_sigterm_finishes_the_messages_in_hand_and_leaves_the_rest(bench):
    worker = bench.workers[bench.live]
    with bench.producer.stream(*KINDS):
        with bench.slow(KINDS):
            logged = len(worker.process.log())
            os.kill(worker.process.pid, signal.SIGTERM)
            wait_until(lambda: "is offline" in worker.process.log()[logged:], "it to leave")
        worker.process.wait(120)
        assert [kind for kind in KINDS if bench.journal.unfinished(kind, bench.live)] == []
        worker.start().ready()
        bench.wait_for(KINDS)
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()


def test_listeners_that_cannot_start_fail_the_release_and_the_old_version_works_on(bench):
    old = bench.live
    nowhere = {"worker.no-broker": f"127.0.0.1:{free_port()}"}
    bench.deploy("v3", ["redis", "broken"], enabled=False, properties=nowhere).ready()
    bench.nacosctl("promote", "--version", "v3").wait(code=None)
    assert bench.workers[old].registered()["enabled"]
    since = time.time()
    with bench.producer.stream("rabbit", "kafka"):
        bench.wait_for(["rabbit", "kafka"], old, since=since)
