"""Which instances of two services are one process. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nacosctl.model.registry import Service
from nacosctl.model.survey import Member, Survey, member

Connections = Mapping[tuple[Service, str], str]  # by service and instance id, where they were asked for


@dataclass(frozen=True)
class Side:
    service: Service
    members: Sequence[Member]

    @staticmethod
    def of(survey: Survey) -> "Side":
        """A companion's process runs on after it has left the registry."""
        return Side(survey.service, [*survey.members, *(one for one in survey.departed if one.reports)])

    def labelled_by(self, key: str) -> "Side":
        return replace(self, members=[member(one.instance, key, one.reports) for one in self.members])

    def unlabelled(self) -> "Side":
        return replace(self, members=[replace(one, version="") for one in self.members])


@dataclass(frozen=True)
class Match:
    """One process if it is proven. Otherwise all that share a host and a label, and either list may be empty."""

    ours: list[Member]
    theirs: list[Member]
    proven: bool = False

    @property
    def is_one_process(self) -> bool:
        return self.proven or len(self.ours) == len(self.theirs) == 1

    @property
    def has_strangers(self) -> bool:
        """Some of theirs can be none of ours. A dead instance may stay listed, and counts for nothing."""
        # Dubbo registers an interface once for each protocol.
        alive = Counter(one.instance.metadata.get("protocol") for one in self.theirs if one.instance.healthy)
        return not self.proven and max(alive.values(), default=0) > len(self.ours)

    @property
    def labels_differ(self) -> bool:
        ours, theirs = versions(self.ours), versions(self.theirs)
        return bool(ours and theirs) and "" not in ours | theirs and not ours & theirs


def versions(members: Iterable[Member]) -> set[str]:
    return {one.version for one in members}


def pair(ours: Side, theirs: Side, connections: Connections) -> list[Match]:
    """Each of our instances is in exactly one match."""
    index: dict[object, list[Member]] = {}
    for one in theirs.members:
        for sign in _signs(theirs.service, one, connections):
            index.setdefault(sign, []).append(one)
    proven, hosts = [], dict[str, Match]()
    for one in ours.members:
        signs = _signs(ours.service, one, connections)
        if same := {other.id: other for sign in signs for other in index.get(sign, ())}:
            proven.append(Match([one], list(same.values()), proven=True))
        else:
            hosts.setdefault(one.instance.ip, Match([], [])).ours.append(one)
    taken = {one.id for match in proven for one in match.theirs}
    for one in theirs.members:
        if one.id not in taken:
            hosts.setdefault(one.instance.ip, Match([], [])).theirs.append(one)
    return proven + [match for host in hosts.values() for match in _by_label(host)]


def _signs(service: Service, one: Member, connections: Connections) -> Iterator[object]:
    """What no two processes share."""
    yield from one.reports
    yield one.instance.ip, one.instance.port
    yield service, one.instance.ip, one.instance.port
    for report in one.reports.values():
        yield from ((Service(r.group, r.service), r.ip, r.port) for r in report.registrations)
    if connection := connections.get((service, one.id)):
        yield connection


def _by_label(host: Match) -> list[Match]:
    shared = versions(host.ours) & versions(host.theirs)
    groups: dict[str, Match] = {}
    for one in host.ours:
        groups.setdefault(one.version if one.version in shared else "", Match([], [])).ours.append(one)
    for one in host.theirs:
        groups.setdefault(one.version if one.version in shared else "", Match([], [])).theirs.append(one)
    return list(groups.values())


def borrowed_labels(lender: Side, borrower: Side, connections: Connections) -> dict[str, str]:
    """By instance id: the version that its process has in the other service, where that is clear."""
    return {
        one.id: match.ours[0].version
        for match in pair(lender, borrower, connections)
        if len(versions(match.ours)) == 1 and not match.has_strangers
        for one in match.theirs
    }
