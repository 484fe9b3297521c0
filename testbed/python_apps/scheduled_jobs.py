"""APScheduler jobs of each kind, in memory and in a database, and a job of a library that cannot be held."""

import time
from datetime import datetime, timedelta

import schedule
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler

from testbed.python_apps.sample import JOURNAL, handle, instance


def job(kind: str) -> None:
    handle(kind, str(time.time_ns()))


if __name__ == "__main__":
    companion = instance()
    database = SQLAlchemyJobStore(f"sqlite:///{JOURNAL / 'jobs.sqlite'}")
    scheduler = BackgroundScheduler(jobstores={"database": database}, job_defaults={"misfire_grace_time": 30})
    now = datetime.now()
    soon = now + timedelta(seconds=1)
    scheduler.add_job(job, "interval", ["warm-up"], hours=1, next_run_time=now)
    scheduler.add_job(job, "cron", ["cron-warm-up"], year=now.year + 2, next_run_time=now)
    scheduler.add_job(job, "cron", ["nightly"], hour=soon.hour, minute=soon.minute, second=soon.second)
    scheduler.add_job(job, "date", ["one-off"], run_date=now)
    scheduler.add_job(job, "interval", ["tick"], seconds=0.2)
    scheduler.add_job(job, "interval", ["always"], seconds=0.2, id="always")
    scheduler.add_job(
        job,
        "interval",
        ["shared"],
        hours=1,
        next_run_time=now,
        jobstore="database",
        id="shared",
        misfire_grace_time=None,
    )
    scheduler.add_job(job, "date", ["shared-one-off"], run_date=now - timedelta(hours=1), jobstore="database")
    scheduler.start()
    schedule.run_pending()
    with companion:
        while not (JOURNAL / "remind").exists():
            time.sleep(0.05)
        scheduler.add_job(job, args=["reminder"], name="reminder")
        time.sleep(3600)
