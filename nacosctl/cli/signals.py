"""Ctrl-C, and a pipeline's cancel button."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from types import FrameType

from nacosctl.errors import Cancelled


@contextlib.contextmanager
def cancellable(on_cancel: Callable[[], None] = lambda: None) -> Iterator[None]:
    def cancel(number: int, frame: FrameType | None) -> None:
        # A second signal ends the process at once; the lease then expires.
        signal.signal(number, signal.SIG_DFL)
        on_cancel()
        raise Cancelled(number)

    before = {number: signal.signal(number, cancel) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
