"""Which versions should serve: the small, stable part of the record that companions read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FORMAT = 1
_ENABLED = {"live": True, "standby": False, "retired": False, "rejected": False, "offline": False}


@dataclass(frozen=True)
class Intent:
    format: int
    version_key: str
    versions: dict[str, str]
    builds: dict[str, list[str]] = field(default_factory=dict)  # that a live label stands for

    def enabled(self, labels: Mapping[str, str], build: str = "") -> bool | None:
        """Whether an instance with these labels should be online; None leaves it to its own settings."""
        if self.format != FORMAT or self.is_other_build(labels, build):
            return None
        return _ENABLED.get(self.versions.get(labels.get(self.version_key, ""), ""))

    def is_other_build(self, labels: Mapping[str, str], build: str) -> bool:
        """Whether it bears a live label, and is not a build that was released under that label."""
        version = labels.get(self.version_key, "")
        released = self.builds.get(version)
        return bool(self.versions.get(version) == "live" and build and released and build not in released)
