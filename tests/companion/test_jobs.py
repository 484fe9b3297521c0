"""Which scheduled jobs run on an instance that is offline, a canary, or live."""

import sqlite3
import time
from contextlib import closing

from testbed import python as py
from testbed.journal import Journal
from testbed.process import wait_until
from testbed.registry import Registry
from tests.companion.helpers import put_intent, report_of

ONCE = ["warm-up", "cron-warm-up", "one-off"]
SHARED = ["shared", "shared-one-off"]


def test_a_canary_runs_its_own_jobs_and_makes_up_start_up_runs_but_leaves_a_shared_store_alone(
    nacos3, service, tmp_path
):
    journal, registry = Journal(tmp_path), Registry(nacos3)
    env = {"SAMPLE_JOURNAL": str(tmp_path)}

    def runs(*kinds):
        return [len(journal.entries("start", kind)) for kind in kinds]

    def time_passes(kind):
        """Two seconds at least: the nightly job has been due, and each kept run has been looked at again."""
        [before] = runs(kind)
        wait_until(lambda: runs(kind)[0] >= before + 12, f"{kind} to go on")

    def stored():
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
            return database.execute("select id, next_run_time from apscheduler_jobs").fetchall()

    with py.worker(nacos3, service, "v2", "scheduled_jobs", env, enabled=False, always_on=["always"]):
        port = report_of(nacos3, service, None).port
        time_passes("always")
        assert {entry.kind for entry in journal.entries("start")} == {"always"}
        held = stored()
        assert len(held) == 2 and max(due for _, due in held) < time.time()

        put_intent(nacos3, service, v2="canary")
        registry.update(service, "127.0.0.1", port, enabled=True)
        time_passes("tick")
        assert (runs(*ONCE), runs("nightly", *SHARED), stored()) == ([1, 1, 1], [0, 0, 0], held)
        assert not report_of(nacos3, service, port).shared_work

        put_intent(nacos3, service, v2="live")
        wait_until(lambda: runs(*SHARED) == [1, 1], "the shared jobs")
        assert report_of(nacos3, service, port, lambda report: report.shared_work).not_held == [
            "schedule jobs"
        ]

        registry.update(service, "127.0.0.1", port, enabled=False)
        report_of(nacos3, service, port, lambda report: report.state == "drained")
        (tmp_path / "remind").touch()
        at_stake = "job reminder (due, and lost if this instance stops)"
        report_of(nacos3, service, port, lambda report: at_stake in report.not_held)
        registry.update(service, "127.0.0.1", port, enabled=True)
        time_passes("tick")
        assert (runs(*ONCE, *SHARED, "reminder"), runs("nightly")) == ([1] * 6, [0])
        report_of(nacos3, service, port, lambda report: report.not_held == ["schedule jobs"])
