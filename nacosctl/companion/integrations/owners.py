"""The companions that register an instance, as the libraries see them. Libraries are global to a process."""

import weakref
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from nacosctl.companion.provider.work import Work


@dataclass(frozen=True)
class Owner:
    add: Callable[[Work], None]
    start: Callable[[], None]
    close: Callable[[], None]
    always_on: Collection[str]
    has_port: bool


class NotHeld(Protocol):
    def not_held(self) -> Iterable[str]: ...


class Owners:
    def __init__(self) -> None:
        self.all: list[Owner] = []
        self._work: list[Work] = []
        self._not_held: set[str] = set()
        self._asked: list[weakref.ref[NotHeld]] = []

    def join(self, owner: Owner) -> bool:
        """True for the first."""
        self.all.append(owner)
        for work in self._work:
            owner.add(work)
        return len(self.all) == 1

    def add(self, work: Work) -> None:
        self._work.append(work)
        for owner in self.all:
            owner.add(work)

    def cannot_hold(self, work: str) -> None:
        if work not in self._not_held and not self.always_on(work):
            self._not_held.add(work)

    def watch_not_held(self, source: NotHeld) -> None:
        """For names that come and go."""
        self._asked.append(weakref.ref(source))

    def not_held(self) -> set[str]:
        """The work that goes on while the instance is offline."""
        sources = [source for each in self._asked.copy() if (source := each())]
        return self._not_held.copy().union(*(source.not_held() for source in sources))

    def always_on(self, *names: str) -> bool:
        return any(name in owner.always_on for owner in self.all for name in names)


OWNERS = Owners()
