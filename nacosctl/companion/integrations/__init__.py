"""The libraries whose listeners and jobs follow the instance's state with no application code."""

import importlib
from functools import partial

from nacosctl.companion.integrations.hooks import when_imported
from nacosctl.companion.integrations.owners import OWNERS, Owner
from nacosctl.companion.log import log
from nacosctl.companion.provider.work import Work

# Once the application has imported the first, the second governs it.
_LIBRARIES = {
    "aio_pika": "aio_pika",
    "apscheduler.schedulers.base": "apscheduler",
    "celery.worker.consumer": "celery",
    "pika": "pika",
}


def govern(owner: Owner) -> None:
    if OWNERS.join(owner):
        for library, ours in _LIBRARIES.items():
            when_imported(library, partial(_install, ours))


def _install(name: str) -> None:
    try:
        importlib.import_module(f"{__name__}.{name}").install()
    except Exception:
        log.exception("Cannot pause %s, so this instance will never report that it has drained", name)
        OWNERS.add(Work(name, lambda: None, lambda: None, lambda: (f"{name}, which cannot be paused",)))
