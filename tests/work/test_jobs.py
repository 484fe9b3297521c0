"""Jobs through releases."""

import time

import pytest

from tests.spring.apps import until_reported

PROFILES = ["scheduled", "scheduled-variants", "scheduled-once", "quartz", "quartz-rare"]
JOBS = ["scheduled", "scheduled-async", "scheduled-configured", "quartz"]
AT_START_UP = ["scheduled-daily", "scheduled-daily-async", "scheduled-once", "quartz-daily", "quartz-once"]


@pytest.fixture(scope="module")
def bench(open_bench):
    with open_bench() as bench:
        for worker in bench.deploy("v1", PROFILES), bench.deploy("v2", PROFILES, enabled=False):
            worker.ready()
        bench.wait_for(JOBS, times=2)
        yield bench


def test_a_canary_runs_its_own_jobs_and_leaves_locked_ones_to_the_old_version(bench):
    new = bench.standby
    bench.canary()
    bench.wait_for(JOBS, new, times=3)
    bench.wait_for(AT_START_UP, new, since=0)
    assert "scheduled-locked" not in bench.kinds_run_on(new)
    bench.switch()
    bench.wait_for(["scheduled-locked"])
    bench.assert_no_work_while_offline()


def test_a_job_due_after_the_switch_runs_only_on_the_new_version(bench):
    bench.switch()
    bench.wait_for(JOBS, times=3)
    bench.assert_no_work_while_offline()


def test_runs_missed_while_offline_are_not_made_up(bench):
    missed = int(time.time()) + 1
    bench.wait_for(["quartz"], times=7)  # longer than a misfire takes
    bench.switch()
    bench.wait_for(["quartz"], times=2)
    assert str(missed) not in [run.id for run in bench.journal.entries("start", "quartz", bench.live)]


def test_a_start_up_run_happens_once_on_each_version(bench):
    runs = {kind: sorted(run.version for run in bench.journal.entries("start", kind)) for kind in AT_START_UP}
    assert runs == {kind: ["v1", "v2"] for kind in AT_START_UP}


def test_a_one_shot_trigger_waits_until_the_instance_is_online_and_can_be_cancelled(bench):
    version = bench.standby
    worker = bench.workers[version]
    for kind in "reminder", "cancelled":
        worker.post("quartz/once", kind=kind)
    due = [f"job {name} (due, and lost if this instance stops)" for name in ("cancelled", "reminder")]
    until_reported(worker, not_held=due)
    worker.post("quartz/cancel", kind="cancelled")
    bench.wait_for(["quartz"], times=7)  # by now it has misfired
    bench.switch()
    bench.wait_for(["quartz"], times=2)
    assert [run.version for run in bench.journal.entries("start", "reminder")] == [version]
    assert bench.journal.entries("start", "cancelled") == []
    bench.assert_no_work_while_offline()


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


@pytest.fixture(scope="module")
def offline(open_bench):
    exclude = {"nacosctl.work.exclude": "job Variants.report, job set*"}
    with open_bench() as bench:
        bench.deploy("v1", PROFILES, enabled=False, properties=exclude).ready()
        yield bench


def test_opted_out_jobs_run_offline_and_are_not_waited_for(offline):
    kinds = ["scheduled-async", "quartz"]
    offline.wait_for(kinds, "v1", times=2)
    with offline.slow(kinds, "v1"):
        offline.nacosctl("wait", "--drained", "--version", "v1").wait()
    assert offline.kinds_run_on("v1") == {*kinds}


def test_the_application_can_call_a_held_job_itself(offline):
    offline.workers["v1"].post("invoice")
    assert len(offline.journal.entries("end", "scheduled")) == 1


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
