"""Messages through releases, on all three brokers at once."""

import os
import signal

import pytest

from testbed.process import wait_until

ROCKETMQ = ["rocketmq", "rocketmq-orderly"]
KINDS = ["rabbit", "rabbit-direct", "kafka", *ROCKETMQ]


@pytest.fixture(scope="module")
def bench(open_bench, kafka, rabbitmq):
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq) as bench:
        # Messages are waiting when the versions boot, so a listener that starts for a moment gets one.
        for kind in KINDS:
            bench.producer.send(kind, "early")
        bench.deploy("v2", KINDS, enabled=False).ready()
        bench.deploy("v1", KINDS).ready()
        with bench.producer.stream(*KINDS):
            bench.wait_for(KINDS)
        yield bench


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
        late = bench.nacosctl("wait", "--drained", "--version", old, "--timeout", "12s").wait(code=6)
        for kind in KINDS:
            assert f"{kind.split('-')[0]} {bench.workload.service}-{kind}" in late.stdout
        in_hand = started(old)
        finish()
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()
    assert started(old) == in_hand
    assert all(started(bench.live).values())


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
