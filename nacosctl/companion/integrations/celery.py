"""A Celery worker's queues. The worker starts the companion, and goes on answering `celery inspect`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from celery import signals
from celery.worker import state
from celery.worker.consumer import Consumer, Tasks

from nacosctl.companion.integrations import amqp
from nacosctl.companion.integrations.hooks import around
from nacosctl.companion.integrations.owners import OWNERS, Owner
from nacosctl.companion.integrations.work_switch import WorkSwitch
from nacosctl.companion.log import log

Method = Callable[..., Any]


class _Worker:
    """Lasts as long as one connection to the broker."""

    def __init__(self, consumer: Any, switch: WorkSwitch) -> None:
        self._consumer, self._switch = consumer, switch
        self._parked: dict[str, Any] = {}
        self._consuming = [queue.name for queue in self._pausable()]
        around(consumer.task_consumer, "consume")(self._consume)
        switch.watch(self)

    def nudge(self) -> None:
        self._consumer.call_soon(_follow_switch, self._consumer)

    def busy(self) -> Iterator[str]:
        yield from (f"queue {name}" for name in self._consuming)
        limited = [
            item[0]
            for bucket in list(self._consumer.task_buckets.values())
            if bucket
            for item in bucket.contents
        ]
        for request in [*limited, *state.reserved_requests, *state.active_requests]:
            if not _always_on(request):
                yield f"task {request.name}"

    def follow_switch(self) -> None:
        tasks = self._consumer.task_consumer
        with self._switch.lock:
            start = [name for name in self._parked if self._is_on(name)]
            stop = [queue for queue in self._pausable() if not self._is_on(queue.name)]
            self._consuming = [*start, *(queue.name for queue in self._pausable())]
            for queue in stop:
                self._switch.hold(f"queue {queue.name}", amqp.is_shared(queue.name))
        for queue in stop:
            self._parked[queue.name] = queue
            tasks.cancel_by_queue(queue.name)
        if stop or not self._switch.is_on(shared=False):
            self._return_scheduled()
        if start:
            with self._reporting(start):
                for name in start:
                    tasks.add_queue(self._parked[name])
                    del self._parked[name]
            tasks.consume()
        self._consuming = [queue.name for queue in self._pausable()]

    def forget(self, queue: str) -> None:
        self._parked.pop(queue, None)
        self._switch.release(f"queue {queue}")

    def _consume(self, consume: Method, *args: Any, **options: Any) -> None:
        queues = [queue.name for queue in self._pausable()]
        with self._reporting(queues):
            consume(*args, **options)
        for name in queues:
            self._switch.release(f"queue {name}")

    @contextmanager
    def _reporting(self, queues: list[str]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            for name in queues:
                self._switch.failed(f"queue {name}", error)
            raise

    def _is_on(self, queue: str) -> bool:
        return self._switch.is_on(amqp.is_shared(queue))

    def _pausable(self) -> list[Any]:
        queues = self._consumer.task_consumer.queues
        return [
            queue for queue in queues if not queue.exclusive and amqp.pausable(queue.name, queue.auto_delete)
        ]

    def _return_scheduled(self) -> None:
        """A task with a countdown waits in the worker, and would start there long after it had drained."""
        for scheduled in list(self._consumer.timer.queue):
            entry = scheduled.entry
            request = entry.args[0] if entry.args else None
            if hasattr(request, "delivery_info") and not entry.canceled and not _always_on(request):
                entry.cancel()
                request.reject(requeue=True)  # type: ignore[union-attr]
                state.task_ready(request)
                self._consumer.qos.decrement_eventually()


def install() -> None:
    around(Tasks, "start")(partial(_connected, WorkSwitch("celery")))
    around(Consumer, "add_task_queue")(_add_queue)
    around(Consumer, "cancel_task_queue")(_cancel_queue)
    signals.worker_ready.connect(_ready)
    signals.worker_shutdown.connect(_shut_down)


def _owner() -> Owner | None:
    """Not a web server's companion that the worker happens to import: callers would be sent here."""
    return next((owner for owner in reversed(OWNERS.all) if not owner.has_port), None)


def _ready(**_: object) -> None:
    if owner := _owner():
        owner.start()
    else:
        log.warning("This worker does not follow switches: give it a Companion of its own, without a port.")


def _shut_down(**_: object) -> None:
    if owner := _owner():
        owner.close()


def _connected(switch: WorkSwitch, start: Method, step: Any, consumer: Any) -> None:
    start(step, consumer)
    if _owner():
        consumer._nacosctl = _Worker(consumer, switch)
        _follow_switch(consumer)


def _follow_switch(consumer: Any) -> None:
    if hasattr(consumer, "_nacosctl") and consumer.task_consumer:
        consumer._nacosctl.follow_switch()


def _add_queue(add: Method, consumer: Any, *args: Any, **options: Any) -> None:
    add(consumer, *args, **options)
    _follow_switch(consumer)


def _cancel_queue(cancel: Method, consumer: Any, queue: str) -> None:
    cancel(consumer, queue)
    if hasattr(consumer, "_nacosctl"):
        consumer._nacosctl.forget(queue)


def _always_on(request: Any) -> bool:
    return OWNERS.always_on((request.delivery_info or {}).get("routing_key") or "")
