"""APScheduler 3's jobs. While offline, a repeating job skips its runs, and a job's last run waits."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from apscheduler.schedulers.base import BaseScheduler

from nacosctl.companion.integrations.gate import Gate
from nacosctl.companion.integrations.hooks import around
from nacosctl.companion.integrations.owners import OWNERS

Method = Callable[..., Any]

_POSTPONE = timedelta(seconds=1)


class _Scheduler:
    def __init__(self, scheduler: Any, gate: Gate) -> None:
        self._scheduler, self._gate = scheduler, gate
        self._stores: set[Any] = set()
        self._submitting: dict[str, str] = {}
        self._submitted: dict[str, str] = {}
        gate.watch(self)

    def nudge(self) -> None:
        """It looks at the gate whenever a job is due."""

    def busy(self) -> Iterator[str]:
        yield from self._submitting.copy().values()
        running = self._running()
        yield from (name for job, name in self._submitted.copy().items() if job in running)

    def process(self, process_jobs: Method) -> Any:
        for store in set(self._scheduler._jobstores.values()) - self._stores:
            self._stores.add(store)
            around(store, "get_due_jobs")(partial(self._due, store))
        try:
            return process_jobs(self._scheduler)
        finally:
            running = self._running()
            known = self._submitted | self._submitting
            self._submitted = {job: name for job, name in known.items() if job in running}
            self._submitting = {}

    def _running(self) -> set[str]:
        executors = self._scheduler._executors.copy().values()
        return {
            job for executor in executors for job, count in executor._instances.copy().items() if count > 0
        }

    def _due(self, store: Any, get_due_jobs: Method, now: datetime) -> list[Any]:
        admitted = []
        for job in get_due_jobs(now):
            if OWNERS.always_on(job.id, job.name) or self._admit(job):
                admitted.append(job)
            else:
                following = job.trigger.get_next_fire_time(job._get_run_times(now)[-1], now)
                job._modify(next_run_time=following or now + _POSTPONE)
                store.update_job(job)
        return admitted

    def _admit(self, job: Any) -> bool:
        with self._gate.lock:
            if self._gate.open:
                self._submitting[job.id] = f"job {job.name}"
            return self._gate.open


def install() -> None:
    around(BaseScheduler, "_process_jobs")(partial(_process, Gate("apscheduler")))


def _process(gate: Gate, process_jobs: Method, scheduler: Any) -> Any:
    if not hasattr(scheduler, "_nacosctl"):
        scheduler._nacosctl = _Scheduler(scheduler, gate)
    return scheduler._nacosctl.process(process_jobs)
