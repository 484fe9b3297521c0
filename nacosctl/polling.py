"""The one wait loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from nacosctl import clock

T = TypeVar("T")


@dataclass(frozen=True)
class Poll(Generic[T]):
    """One look at the world: what was seen, whether that is enough, and when to look again."""

    state: T
    done: bool
    pause: float = 0.25


def wait(look: Callable[[], Poll[T]], deadline: float) -> Poll[T]:
    """The last look. There is always one, and one more at the deadline."""
    while True:
        seen = look()
        left = deadline - clock.monotonic()
        if seen.done or left <= 0:
            return seen
        clock.sleep(min(seen.pause, left))
