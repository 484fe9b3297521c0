"""Keeping a new instance offline at an address that Nacos still holds online.

Nacos keeps an address's switch for a minute after its instance has gone, and that overrules a registration.
Nothing shows such a switch but its effect. So the instance first registers as unhealthy, which nobody calls.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from nacosctl.companion.connection.client import Connection, happened
from nacosctl.companion.log import log
from nacosctl.companion.model import NacosError
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.memory import Memory
from nacosctl.companion.provider.siblings import SharedFact
from nacosctl.companion.settings import Settings

_PROBE_KEY = "nacosctl.probe"
_REBUILD = 0.7  # Nacos rebuilds a list half a second after a change, and then pushes it
_PUSH_LIMIT = 10.0
_EXPIRY = 70.0


class KeptSwitch:
    def __init__(self, settings: Settings, identity: Identity) -> None:
        group, service, instance = identity.group, identity.service, identity.instance
        self._group, self._service, self._instance = group, service, instance
        self._online = SharedFact("online", service, instance.address)
        self._last_online = Memory(settings.nodes, settings.namespace, group, service, instance.address)
        self._me = ascii((identity.build, sorted(instance.labels.items()))) if identity.build else ""
        self._remembers = identity.fixed_port
        self._pushed = asyncio.Event()

    def is_ours(self) -> bool:
        """Whether a kept switch was made for this very application, as when its server replaces a worker."""
        return self._online.true_of_another() or bool(self._me and self._last_online.read() == self._me)

    def switched(self, online: bool) -> None:
        self._online.set(online)
        if online and self._remembers:
            self._last_online.write(self._me)

    def close(self) -> None:
        self._online.close()

    async def undo(
        self,
        connection: Connection,
        meant_online: Callable[[], Awaitable[bool]],
        has_left: Callable[[], bool],
    ) -> None:
        """Returns when a disabled registration will stay disabled, or nacosctl has put the instance online."""
        await connection.subscribe(self._group, self._service, lambda _: self._pushed.set())
        probe = replace(self._instance, healthy=False, labels={**self._instance.labels, _PROBE_KEY: "true"})
        while not has_left():
            await connection.register(self._group, self._service, probe, enabled=False)
            if not await self._is_listed(connection) or await meant_online():
                return
            log.info("Nacos has kept %s online for an earlier process: taking it offline", probe.address)
            try:
                await connection.switch_off(self._group, self._service, probe)
                if not await self._is_listed(connection):
                    return
            except NacosError as error:
                log.warning(
                    "Cannot take %s offline (%s). So that it gets no call, it stays out of the registry until "
                    "Nacos has forgotten its switch, in %g s. Take an instance offline before you replace it, "
                    "and there is no such wait",
                    probe.address,
                    error,
                    _EXPIRY,
                )
                await connection.deregister(self._group, self._service, probe)
                await asyncio.sleep(_EXPIRY)

    async def _is_listed(self, connection: Connection) -> bool:
        """By a list that is newer than the last write."""
        self._pushed.clear()
        rebuilt_at = time.monotonic() + _REBUILD
        await happened(self._pushed, _PUSH_LIMIT)
        await asyncio.sleep(rebuilt_at - time.monotonic())
        listed = await connection.query(self._group, self._service)
        return any(each.address == self._instance.address and _PROBE_KEY in each.labels for each in listed)
