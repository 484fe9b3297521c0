"""The companions that register an instance, as the libraries see them. Libraries are global to a process."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from nacosctl.companion.provider.work import Work


@dataclass(frozen=True)
class Owner:
    add: Callable[[Work], None]
    start: Callable[[], None]
    close: Callable[[], None]
    always_on: Collection[str]
    has_port: bool


class Owners:
    def __init__(self) -> None:
        self.all: list[Owner] = []
        self._work: list[Work] = []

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

    def always_on(self, *names: str) -> bool:
        return any(name in owner.always_on for owner in self.all for name in names)


OWNERS = Owners()
