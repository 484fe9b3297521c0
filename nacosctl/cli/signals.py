"""Ctrl-C, and a pipeline's cancel button.

A signal raises `Cancelled` wherever the main thread is. A finalizer or a broad `except` may swallow that,
so it is raised again and again until it has left `cancellable`. No other code needs to take care.
"""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from types import FrameType

from nacosctl.errors import Cancelled

REPEAT = 0.1
_HAS_TIMER = hasattr(signal, "setitimer")  # not on Windows, where only the check at the end is left


@contextlib.contextmanager
def cancellable(on_cancel: Callable[[], None] = lambda: None) -> Iterator[None]:
    received, running = 0, True

    def cancel(number: int, frame: FrameType | None) -> None:
        nonlocal received
        # A second signal ends the process at once; the lease then expires.
        signal.signal(number, signal.SIG_DFL)
        received = number
        if running:
            if _HAS_TIMER:
                signal.setitimer(signal.ITIMER_REAL, REPEAT, REPEAT)
            on_cancel()
            raise Cancelled(number)

    def repeat(number: int, frame: FrameType | None) -> None:
        if received and running and not _cleaning_up():
            raise Cancelled(received)

    handlers = {signal.SIGALRM: repeat} if _HAS_TIMER else {}
    handlers |= {signal.SIGINT: cancel, signal.SIGTERM: cancel}
    report = sys.unraisablehook
    sys.unraisablehook = lambda lost: None if isinstance(lost.exc_value, Cancelled) else report(lost)
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        running = False
        if received and _HAS_TIMER:
            signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in before.items():
            signal.signal(number, handler)
        sys.unraisablehook = report
    if received:
        raise Cancelled(received)


def _cleaning_up() -> bool:
    """Whether the main thread is in an `except` or `finally` that a `Cancelled` has led to."""
    error = sys.exc_info()[1]
    while error and not isinstance(error, Cancelled):
        error = error.__context__
    return error is not None
