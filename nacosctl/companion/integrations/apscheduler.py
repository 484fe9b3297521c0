"""APScheduler 3's jobs. Those in memory are the instance's own; those in any other store are shared.

While held, a job in memory skips its runs, but for a start-up run or a last one, which wait. A shared store is
left untouched, since another instance may be running its jobs.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from apscheduler.events import EVENT_ALL_JOBS_REMOVED, EVENT_JOB_REMOVED
from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.schedulers.base import BaseScheduler
from apscheduler.triggers.interval import IntervalTrigger

from nacosctl.companion.integrations.hooks import around
from nacosctl.companion.integrations.owners import OWNERS
from nacosctl.companion.integrations.work_switch import WorkSwitch

Method = Callable[..., Any]

_LOOK_AGAIN = timedelta(seconds=1)


class _Store:
    def __init__(self, store: Any, switch: WorkSwitch, submitting: dict[str, str]) -> None:
        self._store, self._switch, self._submitting = store, switch, submitting
        self._shared = not isinstance(store, MemoryJobStore)
        self._past_first_run: set[str] = set()
        self._kept: dict[str, datetime] = {}  # the jobs whose run waits, and their `next_run_time`
        self._holding = self._has_been_on = False
        self.at_stake: dict[str, str] = {}
        around(store, "get_due_jobs")(self._due)
        around(store, "get_next_run_time")(self._next_look)

    def forget_removed(self, job_id: str | None) -> None:
        for each in [job_id] if job_id else [*self._past_first_run, *self._kept]:
            self._past_first_run.discard(each)
            self._kept.pop(each, None)
            self.at_stake.pop(each, None)

    def _due(self, get_due_jobs: Method, now: datetime) -> list[Any]:
        if self._switch.is_on(self._shared):
            self._has_been_on = True
            self._make_up(now)
        self._holding, admitted = False, []
        for job in get_due_jobs(now):
            if OWNERS.always_on(job.id, job.name) or self._admit(job):
                admitted.append(job)
                self._past_first_run.add(job.id)
            else:
                self._hold(job, now)
        return admitted

    def _admit(self, job: Any) -> bool:
        with self._switch.lock:
            # A kept run that has not been made up yet may be too late by now, and would be dropped.
            if admitted := self._switch.is_on(self._shared) and job.id not in self._kept:
                self._submitting[job.id] = f"job {job.name}"
            return admitted

    def _hold(self, job: Any, now: datetime) -> None:
        following = job.trigger.get_next_fire_time(job._get_run_times(now)[-1], now)
        if self._shared:
            self._holding = True
            if not following:
                self._kept[job.id] = job.next_run_time
        elif not following or job.id in self._kept or self._is_start_up_run(job):
            self._kept[job.id] = self._move(job, now + _LOOK_AGAIN)
            if not following and self._has_been_on:
                self.at_stake[job.id] = f"job {job.name} (due, and lost if this instance stops)"
        else:
            self._past_first_run.add(job.id)
            self._move(job, following)

    def _is_start_up_run(self, job: Any) -> bool:
        """A job's first run, unless a calendar has set it: that one the live version has done."""
        if job.id in self._past_first_run:
            return False
        due = job.next_run_time
        return isinstance(job.trigger, IntervalTrigger) or (
            not getattr(job.trigger, "jitter", None) and job.trigger.get_next_fire_time(None, due) != due
        )

    def _make_up(self, now: datetime) -> None:
        for job_id, due in self._kept.copy().items():
            job = self._store.lookup_job(job_id)
            if job and job.next_run_time == due:  # else it has been paused, moved or run meanwhile
                self._move(job, now)
            self._kept.pop(job_id, None)
        self.at_stake.clear()

    def _move(self, job: Any, to: datetime) -> datetime:
        job._modify(next_run_time=to)
        self._store.update_job(job)
        return to

    def _next_look(self, get_next_run_time: Method) -> Any:
        """A held job stays due, and the scheduler would spin."""
        return datetime.now(timezone.utc) + _LOOK_AGAIN if self._holding else get_next_run_time()


class _Scheduler:
    def __init__(self, scheduler: Any, switch: WorkSwitch) -> None:
        self._scheduler, self._switch = scheduler, switch
        self._stores: dict[Any, _Store] = {}
        self._submitting: dict[str, str] = {}
        self._submitted: dict[str, str] = {}
        scheduler.add_listener(self._removed, EVENT_JOB_REMOVED | EVENT_ALL_JOBS_REMOVED)
        switch.watch(self)
        OWNERS.watch_not_held(self)

    def nudge(self) -> None:
        if self._scheduler.running:
            self._scheduler.wakeup()

    def busy(self) -> Iterator[str]:
        yield from self._submitting.copy().values()
        running = self._running()
        yield from (name for job, name in self._submitted.copy().items() if job in running)

    def not_held(self) -> Iterator[str]:
        for store in self._stores.copy().values():
            yield from store.at_stake.copy().values()

    def process(self, process_jobs: Method) -> Any:
        for store in set(self._scheduler._jobstores.values()) - self._stores.keys():
            self._stores[store] = _Store(store, self._switch, self._submitting)
        try:
            return process_jobs(self._scheduler)
        finally:
            running = self._running()
            known = self._submitted | self._submitting
            self._submitted = {job: name for job, name in known.items() if job in running}
            self._submitting.clear()

    def _removed(self, event: Any) -> None:
        for store, held in self._stores.copy().items():
            if event.alias in (None, store._alias) and getattr(event, "jobstore", None) in (
                None,
                store._alias,
            ):
                held.forget_removed(getattr(event, "job_id", None))

    def _running(self) -> set[str]:
        executors = self._scheduler._executors.copy().values()
        return {
            job for executor in executors for job, count in executor._instances.copy().items() if count > 0
        }


def install() -> None:
    around(BaseScheduler, "_process_jobs")(partial(_process, WorkSwitch("apscheduler")))


def _process(switch: WorkSwitch, process_jobs: Method, scheduler: Any) -> Any:
    if not hasattr(scheduler, "_nacosctl"):
        scheduler._nacosctl = _Scheduler(scheduler, switch)
    return scheduler._nacosctl.process(process_jobs)
