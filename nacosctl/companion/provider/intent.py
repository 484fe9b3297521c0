"""What the intent says of this instance's version."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from nacosctl.companion.connection.client import Connection
from nacosctl.companion.log import RetryLog
from nacosctl.companion.model import NacosError
from nacosctl.protocol import codec, names
from nacosctl.protocol.intent import FORMAT, Intent


class IntentWatch:
    def __init__(self, group: str, service: str, labels: Mapping[str, str]) -> None:
        self.wanted: bool | None = None
        self.canary = False
        self.error = ""
        self._id, self._labels = names.intent(group, service), labels
        self._retry_log = RetryLog(f"read the intent of {service}")

    async def watch(self, connection: Connection, on_change: Callable[[], None]) -> None:
        with suppress(NacosError):  # `news` is called every few seconds anyway, and says what is wrong
            await connection.watch_config(names.GROUP, self._id, on_change)

    async def news(self, connection: Connection) -> bool | None:
        """Whether to be online, if the intent has changed its mind since it was last read."""
        try:
            text = await connection.config(names.GROUP, self._id)
            intent = codec.loads(Intent, text) if text else None
            if intent and intent.format != FORMAT:
                raise ValueError(f"it has format {intent.format}")
        except (NacosError, ValueError) as error:
            if connection.lost:
                raise
            self.error = (str(error) or repr(error))[:100]
            self._retry_log.failed(error)
            return None
        self.error = ""
        self._retry_log.cleared()
        self.canary = bool(
            intent and intent.versions.get(self._labels.get(intent.version_key, "")) == "canary"
        )
        before, self.wanted = self.wanted, intent.enabled(self._labels) if intent else None
        return self.wanted if self.wanted != before else None
