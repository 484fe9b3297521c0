"""What this instance registers as."""

from dataclasses import dataclass

from nacosctl.companion.model import Instance


@dataclass(frozen=True)
class Identity:
    group: str
    service: str
    instance: Instance
    enabled: bool
    build: str
    fixed_port: bool
    version: str = ""

    def check(self) -> None:
        instance = self.instance
        if not isinstance(instance.port, int) or not 0 <= instance.port <= 65535:
            raise ValueError(f"port must be a number from 1 to 65535, not {instance.port!r}")
        if instance.ip in ("0.0.0.0", "::"):
            raise ValueError(f"ip must be an address that callers can reach, not {instance.ip}")
        if not 0 <= instance.weight <= 10_000:
            raise ValueError(f"weight must be from 0 to 10000, not {instance.weight}")
        if not isinstance(self.enabled, bool):
            raise TypeError(f"enabled must be True or False, not {self.enabled!r}")
        if not all(isinstance(text, str) for label in instance.labels.items() for text in label):
            raise TypeError("version and labels must be strings")
        if not isinstance(self.build, str):
            raise TypeError(f"build must be a string, not {self.build!r}")
