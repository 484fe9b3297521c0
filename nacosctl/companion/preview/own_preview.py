"""This instance's part in its service's preview: knowing the tag, counting its calls, and offering itself."""

import asyncio
import threading
import time
from collections.abc import Callable

from nacosctl.companion.connection.client import Connection, happened
from nacosctl.companion.model import Instance
from nacosctl.companion.preview.tag import Tag
from nacosctl.companion.provider.identity import Identity
from nacosctl.protocol import names, preview
from nacosctl.protocol.intent import Intent
from nacosctl.protocol.preview import Offer, Preview

_CLOCK_CHECK = 1.0


class OwnPreview:
    def __init__(self, identity: Identity, app: str) -> None:
        self._identity, self._name = identity, identity.service or app
        self._version = identity.version
        self._preview: Preview | None = None
        self._leaving = False
        self._calls: dict[str, int] = {}
        self._lock = threading.Lock()
        self._wake: Callable[[], None] = lambda: None
        self._offered: tuple[Connection, Instance] | None = None

    def registered_as(self, identity: Identity) -> None:
        self._identity = identity

    def follow(self, intent: Intent, leaving: bool) -> None:
        if intent.version_key:
            self._version = self._identity.instance.labels.get(intent.version_key, "")
        self._preview, self._leaving = intent.preview, leaving
        self._wake()

    @property
    def id(self) -> str:
        current = self._open()
        return current.id if current else ""

    def tagged_calls(self) -> dict[str, int]:
        """Of the last preview, also once it has ended."""
        return self._calls

    def receive(self, value: str, caller_header: str) -> Tag | None:
        """The tag of a request, if that is what the value is."""
        secret = value.removesuffix(preview.PROVEN)
        if not preview.SECRET.fullmatch(secret):
            return None
        tag, current = Tag(secret), self._open()
        # Only a companion's word counts. A caller from outside does not know this instance's address.
        tag.proven = secret != value and caller_header.partition(" ")[2] == self._identity.instance.address
        if current and current.hash == tag.hash:
            tag.proven, tag.reached = True, current.version == self._version
            with self._lock:
                self._calls = {current.id: self._calls.get(current.id, 0) + 1}
        tag.note(preview.answerer(self._name, self._version, tag.reached))
        return tag

    async def offer(self, connection: Connection) -> None:
        """The signal lasts as long as the connection, so a consumer that starts later finds it too."""
        changed = asyncio.Event()
        self._wake = changed.set
        signals = names.signals(self._identity.group, self._identity.service)
        while True:
            changed.clear()
            labels = self._signal()
            posted = self._offered[1] if self._offered and self._offered[0] is connection else None
            if posted and posted.labels != labels:
                await connection.deregister(names.GROUP, signals, posted)
                self._offered = None
            elif labels and not posted:
                # An address of its own, because r-nacos keeps an address's first metadata.
                signal = Instance(*names.report_address(names.new_process_id()), labels=labels)
                await connection.register(names.GROUP, signals, signal)
                self._offered = connection, signal
            elif labels:
                await happened(changed, _CLOCK_CHECK)
            else:
                await changed.wait()

    def _open(self) -> Preview | None:
        current = self._preview
        return current if current and time.time() < current.until else None

    def _signal(self) -> dict[str, str]:
        current, instance = self._open(), self._identity.instance
        if not current or current.version != self._version or instance.address in current.left_out:
            return {}
        if self._leaving or not self._identity.fixed_port:
            return {}
        return {preview.KEY: str(Offer(current.hash, current.until, instance.ip, instance.port))}
