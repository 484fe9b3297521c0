"""What a command hands to the screen, and the JSON rows that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rich.text import Text

from nacosctl import words
from nacosctl.output.grid import Grid

if TYPE_CHECKING:  # --help needs none of them
    from nacosctl.confirm.consumers import Consumer
    from nacosctl.engine.origin import Origin
    from nacosctl.flows.status import Status
    from nacosctl.model.registry import Service
    from nacosctl.model.survey import Member
    from nacosctl.nacos.client import Nacos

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


Block = Text | Grid | Command


@dataclass(frozen=True)
class Result:
    document: Json = field(default_factory=dict)
    blocks: Callable[[View], Iterable[Block]] = lambda view: ()
    conclusion: Callable[[], Iterable[Block]] = tuple  # shown only if the command succeeds
    is_news: bool = False  # the release moved


@dataclass(frozen=True)
class Occasion:
    """What was run, for those who read of it elsewhere."""

    verb: str
    services: Sequence[str]
    origin: Origin
    reason: str


def result_word(document: Json) -> str:
    return "done" if document["ok"] else str(document["error"]["code"])


def story(occasion: Occasion, document: Json) -> Iterator[str]:
    """The result in a few lines."""
    error, origin = document.get("error") or {}, occasion.origin
    yield from filter(None, [document.get("message"), error.get("message"), error.get("hint")])
    yield from (f"Note: {note}" for note in document.get("notes", ()))
    facts = {
        "Service": occasion.services and words.listed(occasion.services),
        "Nacos": "server" in document and f"{document['server']['url']}, namespace {document['namespace']}",
        "Reason": occasion.reason,
        "By": origin.user,
        "Commit": origin.commit[:12],
        "Job": origin.url,
    }
    yield from (f"{name}: {fact}" for name, fact in facts.items() if fact)


def server_json(nacos: Nacos) -> Json:
    return {"server": {"url": nacos.url, "product": nacos.product}, "namespace": nacos.namespace}


def service_json(service: Service) -> Json:
    return {"service": service.name, "group": service.group}


def standing_json(status: Status, shares: bool = False) -> Json:
    """Shares depend on the consumers, so they are only for who has asked about those."""
    release = status.survey.journal.release
    return service_json(status.survey.service) | {
        "versions": [
            {
                "version": row.version or None,
                "state": row.state,
                **({"share": round(status.share(row), 2)} if shares else {}),
                "online": row.online,
                "healthy": row.healthy,
                "total": row.total,
                "standby_left": row.standby_left,
            }
            for row in status.versions
        ],
        "release": release
        and {
            "version": release.version,
            "replaces": release.replaces,
            "phase": release.phase,
            "step": release.share,
        },
    }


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
        "fix": consumer.fix or None,
        "honours_weights": consumer.honours_weights,
    }
