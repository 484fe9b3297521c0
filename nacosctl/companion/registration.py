"""Keeping this instance registered in the right state, and knowing whether it is online."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from nacosctl.companion.connection import Connection, happened
from nacosctl.companion.intent import IntentReader
from nacosctl.companion.model import Instance

# Lists lag behind a registration. One that still disagrees after this long shows an operator's switch.
_SETTLE = 5.0
_ROUND = 5.0


class Registration:
    """`online` changes only on the word of a list that is newer than the registration.

    So neither an unreachable Nacos nor one that has just restarted takes the instance offline.
    """

    def __init__(
        self, group: str, service: str, instance: Instance, enabled: bool, on_change: Callable[[], None]
    ) -> None:
        self.group, self.service, self.instance = group, service, instance
        self.starts_enabled = self._comes_back_enabled = enabled
        self.intent = IntentReader(group, service, instance.labels)
        self.online: bool | None = None
        self.instances: list[Instance] = []
        self._on_change = on_change
        self._weight = instance.weight
        self._registered = (enabled, instance.weight)
        self._settled, self._switched = asyncio.Event(), asyncio.Event()
        self._connection: Connection | None = None
        self._left = self._was_switched = self._overdue = False

    @property
    def current(self) -> bool:
        """Whether `online` is what Nacos says now."""
        return self._settled.is_set() and self._connection is not None and not self._connection.lost

    async def run(self, connection: Connection) -> None:
        self._settled.clear()
        self._connection = connection
        wanted = await self.intent.news(connection)
        self._overdue = bool(self.intent.error)
        await self._join(connection, self._comes_back_enabled if wanted is None else wanted)
        while True:
            await self._round(connection)

    async def leave(self, connection: Connection | None) -> None:
        self._left = True
        if connection:
            await connection.deregister(self.group, self.service, self.instance)

    def assume_offline(self) -> None:
        self._set(False)

    async def _join(self, connection: Connection, enabled: bool) -> None:
        self._settled.clear()
        self._comes_back_enabled = enabled
        self._registered = (enabled and not self._left, self._weight)
        await self._register(connection, *self._registered)
        await connection.subscribe(self.group, self.service, self._listed)
        if not await happened(self._settled, _SETTLE):
            instances = await connection.query(self.group, self.service)
            if not self._settled.is_set():
                self._settled.set()
                self._listed(instances)
        self._switched.clear()
        self._was_switched = False

    async def _round(self, connection: Connection) -> None:
        switched = await happened(self._switched, _ROUND)
        self._switched.clear()
        self._was_switched |= switched
        overdue = self._overdue
        wanted = await self.intent.news(connection)
        self._overdue &= bool(self.intent.error)
        # While connected, nacosctl does the switching. Only what `run` could not read is acted on.
        if overdue and not self._was_switched and wanted is not None and wanted != self.online:
            await connection.deregister(
                self.group, self.service, self.instance
            )  # else r-nacos keeps the state
            await self._join(connection, wanted)
        elif self._was_switched:
            await self._renew(connection, just_switched=switched)

    async def _renew(self, connection: Connection, just_switched: bool) -> None:
        state = (bool(self.online), self._weight)
        if connection.rnacos:
            # It drops an address that several workers share when one of them ends. To register as enabled
            # brings that back, and leaves a disabled instance disabled.
            if just_switched and not self.online and self.intent.wanted is not False:
                await self._register(connection, True, self._weight)
        elif connection.rnacos is False and not just_switched and state != self._registered:
            # Nacos keeps a switch as an override of the registration, and can lose it.
            await self._register(connection, *state)
            self._registered = state

    async def _register(self, connection: Connection, enabled: bool, weight: float) -> None:
        if not self._left:
            await connection.register(
                self.group, self.service, replace(self.instance, weight=weight), enabled
            )
        if self._left:  # also if it left while that was on its way
            await connection.deregister(self.group, self.service, self.instance)

    def _listed(self, instances: list[Instance]) -> None:
        own = next((each for each in instances if self._is_own(each)), None)
        if (own is not None) == self._registered[0]:
            self._settled.set()
        if self._settled.is_set():
            if (own is not None) != self.online or (own and own.weight != self._weight):
                self._switched.set()
            self.instances = instances
            self._weight = own.weight if own else self._weight
            self._set(own is not None)

    def _set(self, online: bool) -> None:
        self.online = self._comes_back_enabled = online
        self._on_change()

    def _is_own(self, instance: Instance) -> bool:
        # Not by cluster: calls reach an address whichever cluster lists it, and r-nacos may reset that.
        return instance.address == self.instance.address
