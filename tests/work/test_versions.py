"""The oldest and the newest Spring Boot, whose libraries differ most from those of the other tests."""

import pytest

from testbed.brokers import Redis, RocketMQ, XxlJobAdmin
from testbed.process import wait_until
from tests.spring.apps import until_reported

ROCKETMQ = ["rocketmq", "rocketmq-orderly", "rocketmq-binding"]
MESSAGES = ["rabbit", "rabbit-direct", "rabbit-binding", "kafka", "kafka-binding", "redis", *ROCKETMQ]
JOBS = ["scheduled", "scheduled-async", "scheduled-configured", "quartz"]

pytestmark = pytest.mark.parametrize("boot", ["2.7", "4.0"])


def test_a_release_and_a_rollback(open_bench, kafka, rabbitmq, redis, boot):
    messages, settings = MESSAGES, {}
    if boot == "4.0":  # the newest RocketMQ binder that we can get does not start on it
        messages = [kind for kind in MESSAGES if kind != "rocketmq-binding"]
        settings = {"spring.cloud.function.definition": "fromRabbit;fromKafka"}
    profiles = [*messages, "bindings", "scheduled", "scheduled-variants", "quartz"]
    with open_bench(ROCKETMQ, kafka=kafka, rabbitmq=rabbitmq, redis=redis, boot=boot, full=True) as bench:
        bench.deploy("v1", [*profiles, "producer"], enabled=False, properties=settings).ready()
        # Messages are waiting when v2 boots, so a listener that starts for a moment gets one.
        for kind in messages:
            bench.producer.send(kind, "early")
        bench.deploy("v2", profiles, enabled=False, properties=settings).ready()
        bench.put_online("v1")
        bench.live = "v1"
        with bench.producer.stream(*messages, "bus"):
            bench.wait_for(messages + JOBS)
            bench.wait_for(["bus"], "v2")
            with bench.slow(messages) as finish, bench.switching() as promote:
                promote.wait_for("draining")
                finish()
            bench.wait_for(messages + JOBS, times=2)
            bench.switch("rollback")
            bench.wait_for(messages + JOBS, times=2)
        bench.assert_each_message_once(messages)
        assert [run.version for run in bench.journal.entries("start", "scheduled-daily")] == ["v1", "v2"]
        bench.assert_no_work_while_offline()


def test_work_whose_server_is_away_is_reported_and_an_xxl_job_executor_follows_the_switch(open_bench, boot):
    with XxlJobAdmin() as admin, open_bench(boot=boot, full=True) as bench:
        bench.workload.rocketmq = rocketmq = RocketMQ(f"{bench.workload.service}-rocketmq")
        bench.workload.redis = Redis()  # never started
        executor, settings = admin.executor()
        kinds = ["xxl-job", "rocketmq", "redis", "producer"]
        worker = bench.deploy("v1", kinds, enabled=False, properties=settings).ready()
        wait_until(lambda: executor in admin.heard_from, "the first heartbeat")
        assert not admin.ever_registered
        bench.put_online("v1")
        wait_until(lambda: executor in admin.registered, "it to register")

        def failed():
            return [name.split()[0] for name in until_reported(worker, state="online").get("failed", [])]

        wait_until(lambda: failed() == ["redis", "rocketmq"], "both listeners to be reported")
        with rocketmq:
            wait_until(lambda: failed() == ["redis"], "RocketMQ's listener to start")
            worker.send("rocketmq", "late")
            bench.assert_each_message_once(["rocketmq"])

            with bench.journal.slow("xxl-job"):
                admin.trigger(executor, "reconcile", "slow")
                bench.nacosctl("offline", "--version", "v1", "--force").wait_for("job reconcile")
            wait_until(lambda: not admin.registered, "it to withdraw")
