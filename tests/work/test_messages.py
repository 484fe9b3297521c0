"""Messages through releases, on all the brokers at once."""

import os
import signal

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
        bench.deploy("v2", [*PROFILES, "kafka-new", "kafka-own"], enabled=False, properties=WATCHFUL).ready()
        bench.deploy("v1", [*PROFILES, "jms"]).ready()
        with bench.producer.stream(*KINDS):
            bench.wait_for(KINDS)
        yield bench


# The tests go on from one another. The first three need a v2 that has not been live yet.


def test_a_held_kafka_consumer_raises_no_alarm(bench):
    assert bench.journal.entries("unresponsive", version="v2") == []


def test_broadcasts_reach_an_offline_instance(bench):
    with bench.producer.stream("bus", "broadcast", "kafka-own"):
        bench.wait_for(["bus", "rabbit-anonymous"], "v2", times=10)
    assert bench.kinds_run_on("v2") == {"bus", "rabbit-anonymous"}


def test_a_canary_runs_only_its_own_listeners_and_its_new_kafka_group_loses_nothing(bench):
    bench.canary()
    bench.producer.send("kafka-new", "from-the-canary")
    with bench.producer.stream("bus", "broadcast", "kafka-own", *KINDS):
        bench.wait_for(["bus", "rabbit-auto-delete", "kafka-own"], "v2", times=5)
        bench.wait_for(KINDS, "v1", times=10)
    assert bench.kinds_run_on("v2") == {"bus", "rabbit-anonymous", "rabbit-auto-delete", "kafka-own"}
    bench.switch()
    with bench.producer.stream("kafka-new", "rabbit-exclusive"):
        bench.wait_for(["kafka-new", "rabbit-exclusive"], times=10)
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


def test_three_releases_and_rollbacks_lose_and_repeat_nothing(bench):
    with bench.producer.stream(*KINDS):
        for _ in range(3):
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
        bench.wait_for(["rabbit-anonymous"], times=10)
    assert bench.journal.entries("start", "stopped-binding") == []


def assert_names_jms(command, worker):
    (gap,) = command.json["safe_to_stop"]["not_covered"]
    assert (gap["address"], gap["kind"]) == (worker.address, "work_not_held")
    assert gap["what"].endswith(": JMS listener invoices")


def test_work_that_is_not_held_goes_on_and_is_named_by_promote_and_status(bench):
    worker = bench.workers["v1"]
    assert_names_jms(bench.switch("promote", "--version", "v2", "--standby", "0"), worker)
    worker.post("jms", id="while-offline")
    bench.wait_for(["jms"], "v1", since=0)
    assert_names_jms(bench.nacosctl("status").wait(), worker)


def test_listeners_that_cannot_start_fail_the_release_before_the_old_version_goes_offline(bench):
    old = bench.workers["v2"].process
    nowhere = {"worker.no-broker": f"127.0.0.1:{free_port()}"}
    bench.deploy("v3", ["redis", "broken"], enabled=False, properties=nowhere).ready()
    times_offline = old.log().count("is offline")
    promote = bench.nacosctl("promote", "--version", "v3").wait(code=7)
    names = ["kafka unreachable", "rabbit missing: ", "-redis-missing: NOGROUP", "stream replicated: "]
    assert [name for name in names if name not in promote.error] == []
    assert old.log().count("is offline") == times_offline > 0
    assert [bench.workers[version].registered()["enabled"] for version in ("v2", "v3")] == [True, False]


def test_work_that_cannot_start_is_named_and_blocks_neither_offline_nor_rollback(bench):
    broken = bench.workers["v3"]

    def put_online():
        bench.put_online("v3")
        wait_until(lambda: until_reported(broken, state="online").get("failed"), "its work to fail")

    put_online()
    assert f"Work at {broken.address} cannot start" in bench.nacosctl("status").wait().stdout
    offline = bench.nacosctl("offline", "--version", "v3").wait()
    assert f"{broken.address} drained" in offline.stderr

    put_online()
    offline = bench.nacosctl("offline", "--version", "v2").wait()
    assert f"Work at {broken.address} cannot start" in offline.stdout
    rollback = bench.nacosctl("rollback", "--to", "v2").wait()
    assert f"{broken.address} drained" in rollback.stderr


def test_retire_names_work_that_is_not_held(bench):
    """Only now, so that the minute for which v1 must be idle passes during other tests."""
    assert_names_jms(bench.nacosctl("retire", "--version", "v1", "--wait").wait(), bench.workers["v1"])


def test_sigterm_finishes_the_messages_in_hand_and_leaves_the_rest(bench):
    worker = bench.workers[bench.live]
    with bench.producer.stream(*KINDS):
        with bench.slow(KINDS):
            logged = len(worker.process.log())
            os.kill(worker.process.pid, signal.SIGTERM)
            wait_until(lambda: "is offline" in worker.process.log()[logged:], "it to leave")
        worker.process.wait(120)
        assert [kind for kind in KINDS if bench.journal.unfinished(kind, bench.live)] == []
        bench.put_online("v1", "--force")
        bench.wait_for(KINDS, "v1")
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()
