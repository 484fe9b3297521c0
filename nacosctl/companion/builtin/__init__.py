"""The libraries whose listeners and jobs follow the instance's state with no application code."""

import importlib
from collections.abc import Callable
from functools import partial

from nacosctl.companion.builtin.hooks import Owner, when_imported
from nacosctl.companion.log import log
from nacosctl.companion.work import Work

# The module that must have been imported, and ours that governs it.
_LIBRARIES: dict[str, str] = {}

_governed = False


def govern(
    add: Callable[[Work], None],
    start: Callable[[], None],
    close: Callable[[], None],
    always_on: frozenset[str],
) -> None:
    """Hand the libraries to the first companion that registers an instance: they are global to a process."""
    global _governed
    if not _governed:
        _governed = True
        for library, ours in _LIBRARIES.items():
            when_imported(library, partial(_install, ours, Owner(add, start, close, always_on)))


def _install(name: str, owner: Owner) -> None:
    try:
        importlib.import_module(f"{__name__}.{name}").install(owner)
    except Exception:
        log.exception("Cannot pause %s, so this instance will never report that it has drained", name)
        owner.add(Work(name, lambda: None, lambda: None, lambda: (f"{name}, which cannot be paused",)))
