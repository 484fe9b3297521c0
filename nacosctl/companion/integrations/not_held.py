"""Work that the companion cannot hold. It is named in the report, so that "safe to stop" never covers it."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from nacosctl.companion.integrations.hooks import around, when_imported
from nacosctl.companion.integrations.owners import OWNERS

# The module, the public method whose call shows that the work runs, and the work's name.
# With no method the import has to do.
_SIGNS = [
    ("aiokafka", "AIOKafkaConsumer.start", "Kafka consumer"),
    ("apscheduler._schedulers.async_", "", "APScheduler"),  # version 4
    ("arq.worker", "Worker.main", "arq worker"),
    ("celery.beat", "Service.__init__", "Celery beat"),
    ("confluent_kafka", "", "Kafka consumer"),  # its classes are written in C
    ("dramatiq.worker", "Worker.start", "Dramatiq worker"),
    ("huey.consumer", "Consumer.start", "Huey consumer"),
    ("kafka", "KafkaConsumer.__init__", "Kafka consumer"),
    ("redis.commands.core", "StreamCommands.xreadgroup", "Redis stream consumer"),
    ("rq.worker", "BaseWorker.work", "RQ worker"),
    ("schedule", "Scheduler.run_pending", "schedule jobs"),
]


def install() -> None:
    for module, method, work in _SIGNS:
        when_imported(module, partial(_watch, module, method, work))


def _watch(module: str, method: str, work: str) -> None:
    class_name, _, name = method.partition(".")
    kind = getattr(sys.modules[module], class_name, None)
    if name and hasattr(kind, name):
        around(kind, name)(partial(_called, work))
    elif module != "schedule":  # a common name for a module of the application's own
        OWNERS.cannot_hold(work)


def _called(work: str, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    OWNERS.cannot_hold(work)
    return method(*arguments, **options)
