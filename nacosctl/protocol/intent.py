"""Which versions should serve: the small, stable part of the record that companions read."""

from collections.abc import Mapping
from dataclasses import dataclass

FORMAT = 1
_ENABLED = {"live": True, "standby": False, "retired": False, "rejected": False, "offline": False}


@dataclass(frozen=True)
class Intent:
    format: int
    version_key: str
    versions: dict[str, str]

    def enabled(self, labels: Mapping[str, str]) -> bool | None:
        """Whether an instance with these labels should be online; None leaves it to its own settings."""
        if self.format != FORMAT:
            return None
        return _ENABLED.get(self.versions.get(labels.get(self.version_key, ""), ""))
