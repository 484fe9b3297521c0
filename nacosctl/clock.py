"""Time, in one place, so that the simulation can run the real engine on a clock of its own."""

import threading
import time
from collections.abc import Callable

monotonic = time.monotonic
wall = time.time
sleep = time.sleep


def later(seconds: float, call: Callable[[], object]) -> None:
    """In the background. It is dropped if the process ends first."""
    timer = threading.Timer(seconds, call)
    timer.daemon = True
    timer.start()
