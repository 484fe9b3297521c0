"""A service as it is now: its instances, and its journal brought up to date with them."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from nacosctl.model.evidence import Evidence, by_instance
from nacosctl.model.journal import InstanceEntry, Journal
from nacosctl.model.registry import Instance, Service, address_of, cluster_of
from nacosctl.model.roll import Slot
from nacosctl.protocol.reports import ProviderReport

BUILD_LABEL = "build"


@dataclass(frozen=True)
class Member:
    instance: Instance
    version: str  # empty if it has no label
    reports: dict[str, ProviderReport] = field(default_factory=dict)  # by process id

    @property
    def id(self) -> str:
        return self.instance.id

    @property
    def build(self) -> str:
        reported = (report.build or report.labels.get(BUILD_LABEL) for report in self.reports.values())
        return next(filter(None, reported), "") or self.instance.metadata.get(BUILD_LABEL, "")

    @property
    def process(self) -> str:
        # The workers of a pre-fork server come and go, so they do not identify it.
        return next(iter(self.reports)) if len(self.reports) == 1 else ""

    def unregistered(self) -> "Member":
        return replace(self, instance=replace(self.instance, enabled=False, healthy=False))


def member(instance: Instance, version_key: str, reports: dict[str, ProviderReport]) -> Member:
    # The process knows best: a server can keep the label of an address's previous tenant.
    own = {report.labels[version_key] for report in reports.values() if version_key in report.labels}
    return Member(instance, own.pop() if len(own) == 1 else instance.metadata.get(version_key, ""), reports)


def in_order(members: Iterable[Member]) -> list[Member]:
    def position(member: Member) -> tuple[str, str, bytes, int]:
        instance = member.instance
        try:
            host = ipaddress.ip_address(instance.ip).packed
        except ValueError:
            host = instance.ip.encode()
        return member.version, instance.cluster, host, instance.port

    return sorted(members, key=position)


@dataclass(frozen=True)
class Survey:
    service: Service
    members: list[Member]
    journal: Journal
    stored: Journal | None
    now: int
    hidden: int = 0
    evidence: Evidence = field(default_factory=Evidence)
    notes: list[str] = field(default_factory=list)
    clustered: bool = False  # of a cluster, whose nodes may lag and may forget a switch

    @cached_property
    def by_version(self) -> dict[str, list[Member]]:
        grouped: dict[str, list[Member]] = {}
        for one in self.members:
            grouped.setdefault(one.version, []).append(one)
        return grouped

    @cached_property
    def departed(self) -> list[Member]:
        """No longer registered, and perhaps still running: a companion leaves the registry before it drains."""
        reports = by_instance(self.evidence.providers)
        found = []
        for name in (reports.keys() | self.journal.instances.keys()) - self._registered.keys():
            entry, own = self.journal.instances.get(name), reports.get(name, {})
            # The record also keeps addresses that were safe to stop long ago, or that left while they were online.
            if own or (entry and not entry.confirmed and (entry.has_companion or not entry.enabled)):
                key = self.journal.version_key
                labels = {key: entry.version} if entry and not own else {}
                gone = Instance(*address_of(name), cluster_of(name), False, healthy=False, metadata=labels)
                found.append(member(gone, key, own))
        return in_order(found)

    @cached_property
    def _registered(self) -> dict[str, Member]:
        return {one.id: one for one in self.members}

    def member(self, identity: str) -> Member | None:
        return self._registered.get(identity)

    def occupants(self, slots: Iterable[Slot]) -> list[Member]:
        """What is registered in these slots of a roll."""
        return [member for slot in slots if (member := self.member(slot.now.id))]

    def is_registered(self, member: Member) -> bool:
        return member.id in self._registered

    def had_companion(self, member: Member) -> bool:
        entry = self.journal.instances.get(member.id)
        return bool(entry and entry.has_companion)

    @property
    def instances(self) -> list[Instance]:
        return [one.instance for one in self.members]

    def of(self, *versions: str) -> list[Member]:
        return [one for version in versions for one in self.by_version.get(version, ())]

    def known(self, member: Member) -> InstanceEntry:
        return self.journal.instances[member.id]

    def is_other_build(self, member: Member) -> bool:
        """Whether it bears a live label, and is not a build that was released under that label."""
        entry = self.journal.versions.get(member.version)
        if not (entry and entry.state == "live" and member.build):
            return False
        return member.build not in entry.builds

    def ready(self, *versions: str) -> list[Member]:
        """Those that would serve if their version did."""
        return [one for one in self.of(*versions) if one.instance.usable and not self.known(one).taken_out]

    def serving(self, *versions: str) -> list[Member]:
        return [one for one in self.of(*versions) if one.instance.serving]

    def enabled_versions(self) -> list[str]:
        return [
            name for name, members in self.by_version.items() if any(one.instance.enabled for one in members)
        ]

    def with_instances(self, changed: Iterable[Instance], journal: Journal) -> "Survey":
        after = {instance.id: instance for instance in changed}
        members = [replace(one, instance=after.get(one.id, one.instance)) for one in self.members]
        return replace(self, members=members, journal=journal, stored=journal)
