"""The oldest and the newest Spring Boot, whose libraries differ most from those of the other tests."""

import pytest

from testbed.brokers import RocketMQ, XxlJobAdmin
from testbed.process import wait_until

ROCKETMQ = ["rocketmq", "rocketmq-orderly"]
MESSAGES = ["rabbit", "rabbit-direct", "kafka", *ROCKETMQ]
JOBS = ["scheduled", "scheduled-async", "scheduled-configured", "quartz"]

pytestmark = pytest.mark.parametrize("boot", ["2.7", "4.0"])


def test_a_release_and_a_rollback(open_bench, kafka, rabbitmq, boot):
    profiles = [*MESSAGES, "scheduled", "scheduled-variants", "quartz"]
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq, boot=boot) as bench:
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
        bench.assert_no_work_while_offline()


def test_a_rocketmq_listener_starts_once_its_name_server_answers(open_bench, boot):
    with open_bench(boot=boot) as bench:
        bench.workload.rocketmq = broker = RocketMQ(f"{bench.workload.service}-rocketmq")
        worker = bench.deploy("v1", ["rocketmq"]).ready()
        wait_until(lambda: "did not follow the switch" in worker.process.log(), "the first try to fail")
        with broker:
            bench.producer.send("rocketmq", "late")
            bench.assert_each_message_once(["rocketmq"])


def test_an_xxl_job_executor_is_registered_only_while_online(open_bench, boot):
    with XxlJobAdmin() as admin, open_bench(boot=boot) as bench:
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
