"""Messages through releases, on all three brokers at once."""

import os
import signal
from contextlib import ExitStack

import pytest

from testbed.process import wait_until

ROCKETMQ = ["rocketmq", "rocketmq-orderly"]
KINDS = ["rabbit", "rabbit-direct", "kafka", *ROCKETMQ]


@pytest.fixture(scope="module")
def bench(open_bench, kafka, rabbitmq):
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq) as bench:
        bench.producer = bench.run(bench.workload.producer()).ready()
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
    old, journal = bench.live, bench.journal
    backlog = [f"backlog{n}" for n in range(100)]
    with ExitStack() as slow:
        for kind in KINDS:
            slow.enter_context(journal.slow(kind))
            for message in backlog:
                bench.producer.send(kind, message)
            wait_until(lambda kind=kind: started(journal, kind, backlog), f"a slow {kind} message")
        with bench.switching() as promote:
            promote.wait_for("draining")
            # Longer than any of the libraries waits by itself: Kafka's 10 s is the most.
            late = bench.nacosctl("wait", "--drained", "--version", old, "--timeout", "12s").wait(code=6)
            for kind in KINDS:
                assert f"{kind.split('-')[0]} {bench.workload.service}-{kind}" in late.stdout
            in_hand = {kind: started(journal, kind, backlog, old) for kind in KINDS}
            slow.close()
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()
    assert {kind: started(journal, kind, backlog, old) for kind in KINDS} == in_hand
    assert all(started(journal, kind, backlog, bench.live) for kind in KINDS)


def test_sigterm_finishes_the_messages_in_hand_and_leaves_the_rest(bench):
    old = bench.workers[bench.live]
    with bench.producer.stream(*KINDS), ExitStack() as slow:
        bench.wait_for(KINDS)
        for kind in KINDS:
            slow.enter_context(bench.journal.slow(kind))
        for kind in KINDS:
            wait_until(lambda kind=kind: unfinished(bench.journal, kind), f"a slow {kind} message")
        offline_before = old.process.log().count("is offline")
        os.kill(old.process.pid, signal.SIGTERM)
        wait_until(lambda: old.process.log().count("is offline") > offline_before, "it to leave")
        slow.close()
        old.process.wait(120)
        assert [kind for kind in KINDS if unfinished(bench.journal, kind)] == []
        old.start().ready()
    bench.assert_each_message_once(KINDS)
    bench.assert_no_work_while_offline()


def started(journal, kind, messages, version=None):
    return {entry.id for entry in journal.entries("start", kind, version)} & set(messages)


def unfinished(journal, kind):
    return journal.counts("start", kind) - journal.counts("end", kind)
