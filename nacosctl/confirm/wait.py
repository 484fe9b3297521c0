"""The one wait loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Look(Generic[T]):
    """One look at the world: what was seen, whether that is enough, and when to look again."""

    state: T
    done: bool
    pause: float = 0.25


def wait(look: Callable[[], Look[T]], deadline: float) -> Look[T]:
    """The last look. There is always one, and one more at the deadline."""
    while True:
        seen = look()
        left = deadline - time.monotonic()
        if seen.done or left <= 0:
            return seen
        time.sleep(min(seen.pause, left))
