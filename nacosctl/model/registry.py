"""What the registry holds, the same on every server."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nacosctl.protocol.names import GROUP

DEFAULT_CLUSTER = "DEFAULT"
MAX_WEIGHT = 10000
# Nacos 2 and later answer reads from a snapshot that is rebuilt 500 ms after a change.
SNAPSHOT_LAG = 1.0


@dataclass(frozen=True, order=True)
class Service:
    group: str
    name: str

    def __str__(self) -> str:
        return self.name if self.group == "DEFAULT_GROUP" else f"{self.group}@@{self.name}"


# `guard` and `status --watch` subscribe, but call nobody. They are known by the end of their agent string or,
# where the server shows none, by also subscribing to this service.
WATCHER_AGENT = "-nacosctl"
WATCHERS = Service(GROUP, "watchers")


@dataclass(frozen=True)
class Instance:
    ip: str
    port: int
    cluster: str = DEFAULT_CLUSTER
    enabled: bool = True
    weight: float = 1.0
    healthy: bool = True
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return instance_id(self.ip, self.port, self.cluster)

    @property
    def address(self) -> str:
        return f"[{self.ip}]:{self.port}" if ":" in self.ip and "[" not in self.ip else self.dialled

    @property
    def dialled(self) -> str:
        """The address as companions spell it."""
        return f"{self.ip}:{self.port}"

    @property
    def usable(self) -> bool:
        return self.healthy and self.weight > 0

    @property
    def serving(self) -> bool:
        return self.enabled and self.usable


def instance_id(ip: str, port: int, cluster: str) -> str:
    return f"{ip}#{port}#{cluster}"


def address_of(identity: str) -> tuple[str, int]:
    ip, port, _ = identity.split("#", 2)
    return ip, int(port)


def cluster_of(identity: str) -> str:
    return identity.split("#", 2)[2]


@dataclass(frozen=True)
class Listing:
    instances: list[Instance]
    hidden: int = 0  # offline instances that the server counts and will not list


@dataclass(frozen=True)
class Subscriber:
    ip: str
    app: str = ""
    agent: str = ""
    connection: str = ""  # empty where a row may stand for several processes
