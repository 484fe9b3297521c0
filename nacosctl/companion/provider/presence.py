"""Keeping this instance registered in the right state, and knowing whether it is online."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from nacosctl.companion.connection.client import Connection, happened
from nacosctl.companion.connection.link import Link
from nacosctl.companion.log import log
from nacosctl.companion.model import Instance
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.intent import IntentWatch
from nacosctl.companion.provider.kept_switch import KeptSwitch

# Lists lag behind a registration. One that still disagrees after this long shows an operator's switch.
_SETTLE = 5.0
_ROUND = 5.0
_READ_AGAIN = 0.5
_OUTAGE = 5.0  # a Nacos that is only slow must not make a standby start its work


class Presence:
    """`online` changes only on the word of a list that is newer than the registration.

    So neither an unreachable Nacos nor one that has just restarted takes the instance offline.
    """

    def __init__(
        self,
        link: Link,
        identity: Identity,
        is_rnacos: Callable[[Connection], Awaitable[bool]],
        on_change: Callable[[], None],
    ) -> None:
        self.intent = IntentWatch(link.settings, identity)
        self.kept_switch = KeptSwitch(link.settings, identity)
        self.online: bool | None = None
        self.instances: list[Instance] = []
        self._group, self._service, self._instance = identity.group, identity.service, identity.instance
        self._link, self._is_rnacos, self._on_change = link, is_rnacos, on_change
        self._enabled, self._weight = self._registered = (identity.enabled, identity.instance.weight)
        self._joined = self._started_online = False
        self._connection: Connection | None = None
        self._settled, self._wake = asyncio.Event(), asyncio.Event()
        self._times_online = self._intent_read_for = 0
        self._holding = self._switched = self._vanished = self._intent_overdue = self._left = False

    @property
    def current(self) -> bool:
        """Whether `online` is what Nacos says now."""
        return self._settled.is_set() and self._connection is not None and not self._connection.lost

    @property
    def may_share_work(self) -> bool:
        """Work that instances share cannot be weighted, so a canary leaves it to the old version."""
        return bool(self.online) and self._intent_read_for == self._times_online and not self._holding

    async def run(self, connection: Connection) -> None:
        self._settled.clear()
        self._connection = connection
        await self.intent.watch(connection, self._wake.set)
        await self._take_news(connection)
        if not self._joined:
            await self._prepare(connection)
        self._intent_overdue = bool(self.intent.error)
        await self._join(connection)
        while True:
            woken = await happened(self._wake, _ROUND if self.intent.answered else _READ_AGAIN)
            self._wake.clear()
            await self._follow_intent(connection)
            if self._switched:
                await self._renew(connection, woken)

    async def outlast_outage(self) -> None:
        """If Nacos is away at the start, go by what was last known, so that a live version does its work."""
        await asyncio.sleep(_OUTAGE)
        while self.online is None and not self._joined:
            if self._link.unreachable and not self._left:
                wanted = self.intent.recall()
                if self._enabled if wanted is None else wanted:
                    log.warning("Nacos cannot be reached, so this instance takes itself to be online.")
                    self._holding = self.intent.canary
                    self.assume(online=True)
                return
            await asyncio.sleep(_READ_AGAIN)

    async def leave(self, connection: Connection | None) -> None:
        self._left = True
        if connection:
            await connection.deregister(self._group, self._service, self._instance)

    def assume(self, online: bool) -> None:
        self.online = online
        self._on_change()

    async def _take_news(self, connection: Connection) -> None:
        if (wanted := await self.intent.news(connection)) is not None:
            self._enabled = wanted

    async def _prepare(self, connection: Connection) -> None:
        """Before the first registration: one that is to be offline must not inherit its address's switch."""

        async def meant_online() -> bool:
            await self._take_news(connection)
            return self._enabled or self.intent.canary or self.kept_switch.is_ours()

        if self.online and not self._enabled:  # it was assumed, during an outage
            self.assume(online=False)
        if not self._enabled and not self._left and not await self._is_rnacos(connection):
            await self.kept_switch.undo(connection, meant_online, lambda: self._left)
        self._joined, self._started_online = True, self._enabled

    async def _join(self, connection: Connection) -> None:
        self._settled.clear()
        self._switched = False
        await self._register(connection, self._enabled)
        await connection.subscribe(self._group, self._service, self._listed)
        if not await happened(self._settled, _SETTLE):
            instances = await connection.query(self._group, self._service)
            if not self._settled.is_set():
                self._adopt(instances)
        self._wake.set()

    async def _follow_intent(self, connection: Connection) -> None:
        times_online = self._times_online
        wanted = await self.intent.news(connection)
        # A canary that is rejected is still online for a moment, and must not start its work in it.
        rejected = self._holding and self.intent.wanted is False and times_online == self._intent_read_for
        self._holding = self.intent.canary or rejected
        # Whoever puts an instance online may mean it as a canary. One that started online needs no such word.
        if self.intent.answered or (self._started_online and times_online == 1):
            self._intent_read_for = times_online
        overdue = self._intent_overdue and not self._switched
        self._intent_overdue &= bool(self.intent.error)
        # While connected, nacosctl does the switching. Only what `run` could not read is acted on.
        if overdue and wanted is not None and wanted != self.online:
            self._enabled = wanted
            self._settled.clear()
            await connection.deregister(
                self._group, self._service, self._instance
            )  # else r-nacos keeps the state
            await self._join(connection)
        self._on_change()

    async def _renew(self, connection: Connection, just_switched: bool) -> None:
        if connection.rnacos:
            # It drops an address that several workers share when one of them ends. To register as enabled
            # brings that back, and leaves a disabled instance disabled.
            if self._vanished and self.intent.wanted is not False:
                await self._register(connection, True)
            self._vanished = False
        elif (
            connection.rnacos is False
            and not just_switched
            and (self._enabled, self._weight) != self._registered
        ):
            # Nacos keeps a switch as an override of the registration, and can lose it.
            await self._register(connection, self._enabled)

    async def _register(self, connection: Connection, enabled: bool) -> None:
        self._registered = (enabled and not self._left, self._weight)
        if not self._left:
            instance = replace(self._instance, weight=self._weight)
            await connection.register(self._group, self._service, instance, enabled)
        if self._left:  # also if it left while that was on its way
            await connection.deregister(self._group, self._service, self._instance)

    def _listed(self, instances: list[Instance]) -> None:
        own = self._own(instances)
        if self._settled.is_set():
            if bool(own) != self.online or (own and own.weight != self._weight):
                self._switched, self._vanished = True, not own
                self._wake.set()
            self._adopt(instances)
        elif bool(own) == self._registered[0]:
            self._adopt(instances)

    def _adopt(self, instances: list[Instance]) -> None:
        own = self._own(instances)
        self._settled.set()
        self._times_online += bool(own and not self.online)
        self.instances = instances
        self.online = self._enabled = bool(own)
        self._weight = own.weight if own else self._weight
        self._on_change()

    def _own(self, instances: list[Instance]) -> Instance | None:
        # Not by cluster: calls reach an address whichever cluster lists it, and r-nacos may reset that.
        return next((each for each in instances if each.address == self._instance.address), None)
