"""The libraries that the companion works with, with no application code."""

import importlib
import importlib.metadata
from functools import partial
from typing import NamedTuple

from nacosctl.companion.integrations import exception_handlers, not_held
from nacosctl.companion.integrations.hooks import when_imported
from nacosctl.companion.integrations.owners import OWNERS, Owner
from nacosctl.companion.log import log


class _Library(NamedTuple):
    name: str
    trigger: str
    """Once the application has imported this module, the integration is installed."""
    majors: tuple[str, ...]
    """The integration uses private names, which are known for these major versions."""


_LIBRARIES = {
    "aio_pika": _Library("aio-pika", "aio_pika", ("9", "10")),
    "apscheduler": _Library("APScheduler", "apscheduler.schedulers.base", ("3",)),
    "celery": _Library("Celery", "celery.worker.consumer", ("5",)),
    "pika": _Library("pika", "pika", ("1",)),
}


def govern(owner: Owner) -> None:
    if OWNERS.join(owner):
        for integration, library in _LIBRARIES.items():
            when_imported(library.trigger, partial(_install, integration, library))
        exception_handlers.install()
        not_held.install()


def _install(integration: str, library: _Library) -> None:
    try:
        if (version := _version(library)) and version.partition(".")[0] not in library.majors:
            raise RuntimeError(f"it has version {version}, and {' or '.join(library.majors)} is needed")
        importlib.import_module(f"{__name__}.{integration}").install()
    except Exception as error:
        log.error(
            "Cannot hold %s, so its work goes on while this instance is offline: %s", library.name, error
        )
        OWNERS.cannot_hold(library.name)


def _version(library: _Library) -> str:
    try:
        return importlib.metadata.version(library.name)
    except importlib.metadata.PackageNotFoundError:  # as in a frozen program
        return ""
