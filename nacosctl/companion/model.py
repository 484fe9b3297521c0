"""What the companion shows to applications."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Instance:
    ip: str
    port: int
    weight: float = 1.0
    healthy: bool = True
    cluster: str = "DEFAULT"
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def address(self) -> str:
        """`ip:port`, with the IP spelt as registered."""
        return f"{self.ip}:{self.port}"


@dataclass(frozen=True)
class StateEvent:
    """Sent when this instance's state is first known, and whenever that state or the list changes."""

    instance_id: str
    """This instance's `ip:port`."""
    online: bool
    changed: bool
    """Whether `online` differs from the previous event. True for the first."""
    instances: Mapping[str, Instance]
    """The service's online instances, by `ip:port`."""


class NoInstance(LookupError):
    """There is nobody to call."""


class NacosError(Exception):
    """Nacos refused a request, or did not answer it."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code

    @property
    def denied(self) -> bool:
        return self.code in (401, 403)
