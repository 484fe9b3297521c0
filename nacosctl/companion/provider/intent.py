"""What the intent says of this instance's version."""

import json
import time
from collections.abc import Callable
from contextlib import suppress

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.log import FailureLog, log
from nacosctl.companion.model import NacosError
from nacosctl.companion.provider.identity import Identity
from nacosctl.companion.provider.memory import Memory
from nacosctl.companion.settings import Settings
from nacosctl.protocol import codec, names
from nacosctl.protocol.intent import FORMAT, Intent


class IntentWatch:
    def __init__(self, settings: Settings, identity: Identity) -> None:
        self.wanted: bool | None = None
        self.canary = self.any_canary = False
        self.last = Intent(FORMAT, "", {})
        self.error = ""
        self.answered = False
        """Whether the last read got Nacos's word. A refusal or a malformed intent is that; a server error is not."""
        self._id, self._identity = names.intent(identity.group, identity.service), identity
        self._memory = Memory(settings.nodes, settings.namespace, self._id)
        self._failures = FailureLog(f"read the intent of {identity.service}")
        self._other_build = False

    async def watch(self, connection: Connection, on_change: Callable[[], None]) -> None:
        with suppress(NacosError):  # `news` is called every few seconds anyway, and says what is wrong
            await connection.watch_config(names.GROUP, self._id, on_change)

    async def news(self, connection: Connection) -> bool | None:
        """Whether to be online, if the intent has changed its mind since it was last read."""
        try:
            text = await connection.config(names.GROUP, self._id) or ""
            intent = _parsed(text)
        except (NacosError, ValueError) as error:
            if connection.lost:
                raise
            self.error = (str(error) or repr(error))[:100]
            self.answered = not isinstance(error, NacosError) or error.denied
            self._failures.failed(error)
            return None
        self.error, self.answered = "", True
        self._failures.cleared()
        self._memory.write(text)
        before, self.wanted = self.wanted, self._take(intent)
        return self.wanted if self.wanted != before else None

    def recall(self) -> bool | None:
        """Whether to be online, by the intent that an earlier process on this host last read."""
        with suppress(ValueError):
            return self._take(_parsed(self._memory.read()))
        return None

    def _take(self, intent: Intent) -> bool | None:
        labels, build = self._identity.instance.labels, self._identity.build
        self.last = intent
        held = intent.holds(self._identity.instance.address, build, time.time())
        self.canary = not held and intent.versions.get(labels.get(intent.version_key, "")) == "canary"
        self.any_canary = "canary" in intent.versions.values()
        if held:
            return False
        told, self._other_build = self._other_build, intent.is_other_build(labels, build)
        if self._other_build and not told:
            log.warning(
                "This version is live, but build %s was not released under it, so it follows its own settings.",
                build,
            )
        return intent.enabled(labels, build)


def _parsed(text: str) -> Intent:
    try:
        intent = codec.loads(Intent, text) if text else Intent(FORMAT, "", {})
    except json.JSONDecodeError:
        raise ValueError("the intent is not a JSON object") from None
    if intent.format != FORMAT:
        raise ValueError(f"it has format {intent.format}")
    return intent
