"""Which versions should serve: the small, stable part of the record that companions read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nacosctl.protocol.preview import Preview

FORMAT = 1
_ENABLED = {"live": True, "standby": False, "retired": False, "rejected": False, "offline": False}


@dataclass(frozen=True)
class Replacing:
    """What a roll keeps offline until its gates have passed."""

    addresses: list[str] = field(default_factory=list)
    builds: list[str] = field(default_factory=list)  # any other is a replacement, whatever its address
    until: int = 0  # seconds since the epoch; from then on only `addresses` counts


@dataclass(frozen=True)
class Intent:
    format: int
    version_key: str
    versions: dict[str, str]
    builds: dict[str, list[str]] = field(default_factory=dict)  # that a live label stands for
    replacing: Replacing | None = None
    preview: Preview | None = None

    def enabled(self, labels: Mapping[str, str], build: str = "") -> bool | None:
        """Whether an instance with these labels should be online; None leaves it to its own settings."""
        if self.format != FORMAT or self.is_other_build(labels, build):
            return None
        return _ENABLED.get(self.versions.get(labels.get(self.version_key, ""), ""))

    def holds(self, address: str, build: str, now: float) -> bool:
        """Whether a roll keeps this instance offline, whatever `enabled` says of its label."""
        if not (roll := self.replacing):
            return False
        return address in roll.addresses or bool(build and build not in roll.builds and now < roll.until)

    def is_other_build(self, labels: Mapping[str, str], build: str) -> bool:
        """Whether it bears a live label, and is not a build that was released under that label."""
        version = labels.get(self.version_key, "")
        released = self.builds.get(version)
        if self.versions.get(version) != "live" or released is None:  # 0.1.0 recorded no builds
            return False
        # An empty list says that what was released had no id, as with no companion.
        return build not in (released or [""])
