"""The oldest and the newest Spring Boot, whose libraries differ most from those of the other tests."""

import pytest

from testbed.brokers import RocketMQ, XxlJobAdmin
from testbed.process import wait_until

ROCKETMQ = ["rocketmq", "rocketmq-orderly", "rocketmq-binding"]
MESSAGES = ["rabbit", "rabbit-direct", "rabbit-binding", "kafka", "kafka-binding", "redis", *ROCKETMQ]
JOBS = ["scheduled", "scheduled-async", "scheduled-configured", "quartz"]

pytestmark = pytest.mark.parametrize("boot", ["2.7", "4.0"])


def test_a_release_and_a_rollback(open_bench, kafka, rabbitmq, redis, boot):
    profiles = [*MESSAGES, "bindings", "scheduled", "scheduled-variants", "quartz"]
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq, redis=redis, boot=boot, full=True) as bench:
        for kind in MESSAGES:
            bench.producer.send(kind, "early")
        for worker in bench.deploy("v1", profiles), bench.deploy("v2", profiles, enabled=False):
            worker.ready()
        with bench.producer.stream(*MESSAGES):
            bench.wait_for(MESSAGES + JOBS)
            with bench.slow(MESSAGES) as finish, bench.switching() as promote:
                promote.wait_for("draining")
                finish()
            bench.wait_for(MESSAGES + JOBS, times=2)
            bench.switch("rollback")
            bench.wait_for(MESSAGES + JOBS, times=2)
        bench.assert_each_message_once(MESSAGES)
        assert [run.version for run in bench.journal.entries("start", "scheduled-daily")] == ["v1", "v2"]
        bench.assert_no_work_while_offline()


def test_a_rocketmq_listener_starts_once_its_name_server_answers(open_bench, boot):
    with open_bench(boot=boot, full=True) as bench:
        bench.workload.rocketmq = broker = RocketMQ(f"{bench.workload.service}-rocketmq")
        worker = bench.deploy("v1", ["rocketmq"]).ready()
        wait_until(lambda: "did not follow the switch" in worker.process.log(), "the first try to fail")
        with broker:
            bench.producer.send("rocketmq", "late")
            bench.assert_each_message_once(["rocketmq"])


def test_an_xxl_job_executor_is_registered_only_while_online(open_bench, boot):
    with XxlJobAdmin() as admin, open_bench(boot=boot, full=True) as bench:
        executor, settings = admin.executor()
        bench.deploy("v1", ["xxl-job"], enabled=False, properties=settings).ready()
        wait_until(lambda: executor in admin.heard_from, "the first heartbeat")
        assert not admin.ever_registered
        bench.nacosctl("online", "--version", "v1").wait()
        wait_until(lambda: executor in admin.registered, "it to register")
        with bench.journal.slow("xxl-job"):
            admin.trigger(executor, "reconcile", "slow")
            bench.nacosctl("offline", "--version", "v1", "--force").wait_for("job reconcile")
        wait_until(lambda: not admin.registered, "it to withdraw")
