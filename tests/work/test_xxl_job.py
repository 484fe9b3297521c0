"""The real xxl-job executor, against a stand-in for its admin."""

import time

from testbed.brokers import XxlJobAdmin
from testbed.process import wait_until


def test_an_executor_runs_the_last_triggers_and_only_then_is_drained(open_bench):
    with XxlJobAdmin() as admin, open_bench() as bench:
        (old, old_settings), (new, new_settings) = admin.executor(), admin.executor()
        bench.deploy("v1", ["xxl-job"], properties=old_settings)
        bench.deploy("v2", ["xxl-job"], enabled=False, properties=new_settings)
        for worker in bench.workers.values():
            worker.ready()
        wait_until(lambda: old in admin.registered and new in admin.heard_from, "both executors")
        assert admin.ever_registered == {old}

        with bench.switching() as promote, bench.journal.slow("xxl-job"):
            wait_until(lambda: admin.registered == {new}, "the executors to change places")
            run = admin.trigger(old, "reconcile", "straggler")
            promote.wait_for("job reconcile")
            promote.wait_for("xxl-job worker")
        assert time.time() - admin.removed_at[old] > 30
        assert wait_until(lambda: admin.results.get(run), "the straggler's result") == 200

        bench.nacosctl("rollback", "--no-wait").wait()
        wait_until(lambda: admin.registered == {old}, "the executors to change back")
        run = admin.trigger(old, "reconcile", "again")
        assert wait_until(lambda: admin.results.get(run), "a result after the rollback") == 200
        assert bench.journal.counts("end", "xxl-job") == {"straggler": 1, "again": 1}
