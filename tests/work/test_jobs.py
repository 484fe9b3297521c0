"""Jobs through releases."""

import time

import pytest

PROFILES = ["scheduled", "scheduled-variants", "quartz"]
JOBS = ["scheduled", "scheduled-async", "scheduled-configured", "quartz"]


@pytest.fixture(scope="module")
def bench(open_bench):
    with open_bench() as bench:
        for worker in bench.deploy("v1", PROFILES), bench.deploy("v2", PROFILES, enabled=False):
            worker.ready()
        bench.wait_for(JOBS, times=2)
        yield bench


def test_a_job_due_after_the_switch_runs_only_on_the_new_version(bench):
    for _ in range(2):
        bench.switch()
        bench.wait_for(JOBS, times=3)
    bench.assert_no_work_while_offline()


def test_jobs_stay_with_the_old_version_until_the_last_step(bench):
    bench.nacosctl("promote", "--version", bench.standby, "--until", "50").wait()
    bench.wait_for(JOBS, times=3)
    bench.switch()
    bench.wait_for(JOBS)
    bench.assert_no_work_while_offline()


def test_runs_missed_while_offline_are_not_made_up(bench):
    missed = int(time.time()) + 1
    bench.wait_for(["quartz"], times=10)
    bench.switch()
    bench.wait_for(["quartz"], times=2)
    assert str(missed) not in [run.id for run in bench.journal.entries("start", "quartz", bench.live)]


def test_a_job_due_at_start_up_runs_only_where_the_instance_starts_online(bench):
    bench.switch()
    bench.wait_for(JOBS)
    assert [run.version for run in bench.journal.entries("start", "scheduled-daily")] == ["v1"]


def test_jobs_that_outlast_the_timeout_are_named_and_left_to_finish(bench):
    names = {"scheduled": "job invoice", "scheduled-async": "job report", "quartz": "job settle"}
    old = bench.live
    with bench.slow(names) as finish, bench.switching() as promote:
        promote.wait_for("draining")
        offline = bench.nacosctl("offline", "--version", old, "--timeout", "8s").wait(code=6)
        assert [name for name in names.values() if name not in offline.error] == []
        finish()
    assert [kind for kind in names if bench.journal.unfinished(kind, old)] == []
    bench.assert_no_work_while_offline()


def test_opted_out_jobs_run_offline_and_are_not_waited_for(open_bench):
    exclude = {"nacosctl.work.exclude": "job ScheduledWork.invoice, job set*"}
    with open_bench() as bench:
        bench.deploy("v1", PROFILES, enabled=False, properties=exclude).ready()
        bench.wait_for(["scheduled", "quartz"], "v1", times=2)
        with bench.slow(["scheduled", "quartz"], "v1"):
            bench.nacosctl("wait", "--drained", "--version", "v1").wait()
        assert {run.kind for run in bench.journal.entries("start")} == {"scheduled", "quartz"}


def test_the_application_can_call_a_held_job_itself(open_bench):
    with open_bench() as bench:
        bench.deploy("v1", ["scheduled"], enabled=False).ready().post("invoice")
        assert len(bench.journal.entries("end", "scheduled")) == 1


def test_a_quartz_cluster_goes_on_without_its_offline_node(open_bench):
    with open_bench() as bench:
        database = f"jdbc:h2:{bench.journal.folder}/quartz;AUTO_SERVER=TRUE;LOCK_TIMEOUT=60000"
        quartz = "spring.quartz.properties.org.quartz"
        cluster = {
            "spring.datasource.url": database,
            "spring.quartz.job-store-type": "jdbc",
            f"{quartz}.jobStore.isClustered": True,
            f"{quartz}.scheduler.instanceId": "AUTO",
            f"{quartz}.scheduler.idleWaitTime": 1000,
        }
        schema = "spring.quartz.jdbc.initialize-schema"
        bench.deploy("v1", ["quartz"], properties={**cluster, schema: "always"}).ready()
        bench.deploy("v2", ["quartz"], enabled=False, properties={**cluster, schema: "never"}).ready()
        bench.wait_for(["quartz"], times=3)
        for _ in range(2):
            bench.switch()
            bench.wait_for(["quartz"], times=3)
        bench.assert_no_work_while_offline()
        due = sorted(map(int, bench.journal.counts("start", "quartz").elements()))
        assert due == list(range(due[0], due[-1] + 1))
