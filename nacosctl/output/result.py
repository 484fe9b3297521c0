"""What a command hands to the screen, and the JSON rows that several commands share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from rich.table import Table
from rich.text import Text

from nacosctl.confirm.audience import Consumer
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.model import Service
from nacosctl.rollout.survey import Member

Json = dict[str, Any]


@dataclass(frozen=True)
class Command:
    """A nacosctl command to suggest. The screen adds the flags that say where."""

    arguments: tuple[str, ...]
    why: str = ""
    lead: str = "  "
    service: Service | None = None


@dataclass(frozen=True)
class View:
    is_terminal: bool
    width: int


Block = Text | Table | Command


@dataclass(frozen=True)
class Result:
    document: Json = field(default_factory=dict)
    blocks: Callable[[View], Iterable[Block]] = lambda view: ()
    conclusion: Callable[[], Iterable[Block]] = tuple  # shown only if the command succeeds


def server_json(nacos: Nacos) -> Json:
    return {"server": {"url": nacos.url, "product": nacos.product}, "namespace": nacos.namespace}


def service_json(service: Service) -> Json:
    return {"service": service.name, "group": service.group}


def instance_json(service: Service, member: Member) -> Json:
    instance = member.instance
    return service_json(service) | {
        "ip": instance.ip,
        "port": instance.port,
        "cluster": instance.cluster,
        "version": member.version or None,
        "enabled": instance.enabled,
        "weight": instance.weight,
        "healthy": instance.healthy,
        "companion": bool(member.reports),
    }


def consumer_json(service: Service, consumer: Consumer, state: str, reason: str) -> Json:
    return service_json(service) | {
        "app": consumer.app or None,
        "address": consumer.address or None,
        "stack": consumer.stack or None,
        "state": state,
        "reason": reason or None,
        "honours_weights": consumer.honours_weights,
    }
