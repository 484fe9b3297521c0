"""Whether another service is registered by the same processes. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from nacosctl import words
from nacosctl.model.conventions import applications, is_dubbo, other_transports
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Survey
from nacosctl.planning import label_keys
from nacosctl.planning.pairing import Connections, Match, Side, pair
from nacosctl.protocol.reports import Registration

# What points to another service. "dubbo" is one Dubbo application's two levels, "twin" its HTTP side.
Clue = Literal["report", "dubbo", "twin", "kratos", "connection", "address"]

# Every host has these, so they name no process.
_NO_ADDRESS = re.compile(r"127\.0\.0\.\d+|0\.0\.0\.0|localhost|\[?::1?\]?")


def reported(survey: Survey) -> list[Registration]:
    return [
        one
        for member in Side.of(survey).members
        for report in member.reports.values()
        for one in report.registrations
    ]


def clues(own: Survey, others: Mapping[Service, Sequence[Instance]]) -> Iterator[tuple[Service, Clue]]:
    """From names and addresses. A name counts only where the two also share a host."""
    hosts = {one.ip for one in own.instances}
    addresses = {(one.ip, one.port) for one in own.instances if one.healthy}
    names, own_is_dubbo = applications(own.service, own.instances), is_dubbo(own.service, own.instances)
    transports = other_transports(own.service)
    for service, instances in others.items():
        near = [one for one in instances if one.ip in hosts]
        if not near or service == own.service:
            continue
        shared = [one for one in near if one.healthy and (one.ip, one.port) in addresses]
        same_name, other_is_dubbo = names & applications(service, near), is_dubbo(service, near)
        if same_name and own_is_dubbo and other_is_dubbo:
            if shared or service.group == own.service.group:
                yield service, "dubbo"
        elif same_name and own_is_dubbo != other_is_dubbo:
            yield service, "twin"
        elif service in transports:
            yield service, "kratos"
        elif any(not _NO_ADDRESS.fullmatch(one.ip) for one in shared):
            yield service, "address"


def matches(own: Survey, other: Survey, connections: Connections) -> list[Match]:
    """By label too, where the two services have labels that can be compared."""
    ours, theirs = label_keys.own_labels(own), label_keys.own_labels(other)
    key = label_keys.matching_key(ours, theirs, own.journal.version_key, connections)
    if key:
        return pair(ours, theirs.labelled_by(key), connections)
    is_same_key = own.journal.version_key == other.journal.version_key
    return pair(ours, theirs if is_same_key else theirs.unlabelled(), connections)


def doubt(own: Survey, other: Survey, clue: Clue, connections: Connections, rivals: Collection[str]) -> str:
    """Why the two may be different programs; empty if they are one. `rivals` are the groups that have a twin."""
    found = matches(own, other, connections)
    is_proven = any(match.proven for match in found)
    if clue == "dubbo" or (clue == "report" and _is_named_alike(own, other)):
        return ""
    if clue != "report" and (odd := next((m for m in found if m.labels_differ), None)):
        ours, theirs = odd.ours[0], odd.theirs[0]
        return f"{ours.instance.address} is {ours.version}, and {theirs.instance.address} is {theirs.version}"
    if is_proven and clue in ("twin", "kratos"):
        return ""
    if strangers := [one.instance.address for m in found if m.has_strangers for one in m.theirs]:
        return f"not all of {words.listed(strangers, 3)} can be processes of {own.service}"
    if clue == "twin" and len(rivals) > 1:
        return f"the groups {words.listed(sorted(rivals))} all have that name on these hosts"
    if clue == "kratos" and any(_are_apart(own, other, match, connections) for match in found):
        return "different connections have registered them"
    return ""


def _is_named_alike(own: Survey, other: Survey) -> bool:
    """Then all of its instances are this program's, whatever is still starting."""
    is_dubbo_too = is_dubbo(other.service, other.instances)
    return (
        is_dubbo_too
        or other.service.name == own.service.name
        or other.service in other_transports(own.service)
    )


def _are_apart(own: Survey, other: Survey, match: Match, connections: Connections) -> bool:
    keys = [(own.service, one.id) for one in match.ours] + [(other.service, one.id) for one in match.theirs]
    return bool(match.ours and match.theirs) and all(map(connections.get, keys))
