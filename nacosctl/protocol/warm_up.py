"""The signal that tells consumers which instances are cold, and the ramp that they compute from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

KEY = "warm_up"
LEAST = 0.01  # above 0, so that instances which are all cold still share the calls
_ROOM = 900  # Nacos takes 1024 characters of metadata
_SIGNAL = re.compile(r"([0-9]{1,16}) ([1-9][0-9]{0,9}) ([0-9]{1,10})((?: [^ ]+)+)")


@dataclass(frozen=True)
class Signal:
    """It holds no time of day, so no two clocks are compared."""

    number: int
    seconds: float
    age: float  # how long the instances had been online when it was posted
    addresses: tuple[str, ...]

    def __str__(self) -> str:
        length, age = max(round(self.seconds * 1000), 1), int(self.age * 1000)
        return f"{self.number} {length} {age} {' '.join(self.addresses)}"


def parse(text: str) -> Signal | None:
    found = _SIGNAL.fullmatch(text)
    if not found:
        return None
    return Signal(int(found[1]), int(found[2]) / 1000, int(found[3]) / 1000, tuple(found[4][1:].split(" ")))


def signals(first_number: int, seconds: float, age: float, addresses: Iterable[str]) -> list[Signal]:
    """As many as the addresses need."""
    groups: list[list[str]] = []
    for address in addresses:
        if not groups or len(" ".join([*groups[-1], address])) > _ROOM:
            groups.append([])
        groups[-1].append(address)
    return [Signal(first_number + index, seconds, age, tuple(group)) for index, group in enumerate(groups)]


def factor(age: float, seconds: float) -> float:
    """What an instance's weight is multiplied by."""
    return min(max(age / seconds, LEAST), 1.0)
