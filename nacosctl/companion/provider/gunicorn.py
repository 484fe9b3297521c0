"""Starting in each gunicorn worker, and never in the master that may have loaded the application."""

import sys
from collections.abc import Callable
from typing import Any

_MARGIN = 5.0  # for the worker to finish its requests and say goodbye before the master kills it


def when_a_worker_is_ready(start: Callable[[float], None]) -> None:
    """`start` gets the seconds that the worker may take to drain. Does nothing outside gunicorn."""
    if "gunicorn.arbiter" not in sys.modules:
        return
    # The setting's class, because a reload replaces the configuration but not a preloaded application.
    setting = sys.modules["gunicorn.config"].PostWorkerInit
    configured = setting.get

    def get(self: Any) -> Callable[[Any], None]:
        def post_worker_init(worker: Any) -> None:
            configured(self)(worker)
            start(worker.cfg.graceful_timeout - _MARGIN)

        return post_worker_init

    setting.get = get
