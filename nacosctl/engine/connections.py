"""Asking the server which connection has registered an instance. Not knowing is safe, so a failure stops nothing."""

import contextlib
from collections.abc import Iterable

from nacosctl.errors import NacosFailure
from nacosctl.model.registry import Service
from nacosctl.model.survey import Member
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.planning.pairing import Match

MAX_ON_A_HOST = 32


def connection_of(nacos: Nacos, service: Service, member: Member) -> str:
    with contextlib.suppress(NacosFailure):
        if nacos.has_grpc:
            return nacos.ask(lambda driver: driver.connection_of(service, member.instance), tries=1)
    return ""


def connection_if_needed(nacos: Nacos, service: Service, member: Member) -> str:
    """Only where no companion tells one process from the next."""
    return "" if member.reports else connection_of(nacos, service, member)


def connections_in(
    nacos: Nacos, ours: Service, theirs: Service, matches: Iterable[Match]
) -> dict[tuple[Service, str], str]:
    """To tell apart the processes that share a host."""
    asked = [
        (service, one)
        for match in matches
        if len(match.ours + match.theirs) <= MAX_ON_A_HOST
        for service, side in ((ours, match.ours), (theirs, match.theirs))
        for one in side
    ]
    found = each(lambda one: connection_of(nacos, *one), asked)
    return {(service, one.id): connection for (service, one), connection in zip(asked, found, strict=True)}
