"""Which instances `--version`, `--instance` and `--cluster` name."""

import ipaddress
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nacosctl import words
from nacosctl.errors import NotFound
from nacosctl.model.journal import Journal
from nacosctl.model.registry import Instance, address_of
from nacosctl.model.roll import Process
from nacosctl.model.survey import Member, Survey
from nacosctl.planning import missing


@dataclass(frozen=True)
class Selection:
    version: str | None = None
    addresses: Sequence[tuple[str, int]] = ()
    cluster: str | None = None

    def __str__(self) -> str:
        named = words.listed((Instance(ip, port).address for ip, port in self.addresses), 3)
        what = named if self.addresses else words.label(self.version or "")
        return f"{what} in cluster {self.cluster}" if self.cluster else what

    def members(self, survey: Survey, may_be_gone: bool = False) -> list[Member]:
        """With `may_be_gone`, what the record knows to be offline need not be registered any more."""
        chosen = survey.members
        if self.version is not None:
            chosen = survey.of(self.version)
            was_offline = survey.journal.state(self.version) and not survey.journal.is_on(self.version)
            is_leaving = any(member.version == self.version for member in survey.departed)
            if not chosen and not (may_be_gone and (was_offline or is_leaving)):
                raise missing.no_version(survey, self.version)
        if self.cluster and chosen:
            clusters = sorted({member.instance.cluster for member in chosen})
            if self.cluster not in clusters:
                raise NotFound(
                    f"{survey.service} has no instance of {self}.", f"Clusters: {words.listed(clusters)}."
                )
            chosen = [member for member in chosen if member.instance.cluster == self.cluster]
        return self._by_address(survey, chosen, may_be_gone) if self.addresses else chosen

    @property
    def arguments(self) -> list[str]:
        named = [("--instance", Instance(ip, port).address) for ip, port in self.addresses]
        named += [("--version", words.argument(self.version))] if self.version is not None else []
        return [word for pair in named for word in pair]

    def among(self, members: Iterable[Member]) -> list[Member]:
        wanted = {_normal(*address) for address in self.addresses}
        return [
            member
            for member in members
            if self.version in (None, member.version) and self.cluster in (None, member.instance.cluster)
            if not wanted or _normal(member.instance.ip, member.instance.port) in wanted
        ]

    def taken_out(self, journal: Journal) -> Process | None:
        """What ran at one of its addresses when `offline --instance` took that out."""
        wanted = {_normal(*address) for address in self.addresses}
        found = (one for name, one in journal.taken_out.items() if _normal(*address_of(name)) in wanted)
        return next(found, None)

    def _by_address(self, survey: Survey, among: list[Member], may_be_gone: bool) -> list[Member]:
        wanted = {_normal(*address): address for address in self.addresses}
        chosen = [member for member in among if _normal(member.instance.ip, member.instance.port) in wanted]
        found = {_normal(member.instance.ip, member.instance.port) for member in chosen}
        if may_be_gone:
            present = {_normal(instance.ip, instance.port) for instance in survey.instances}
            offline = {
                _normal(*address_of(name))
                for name, was in survey.journal.instances.items()
                if not was.enabled
            }
            leaving = {_normal(m.instance.ip, m.instance.port) for m in self.among(survey.departed)}
            found |= (offline | leaving) - present
        for address in wanted.keys() - found:
            of = f" of version {self.version}" if self.version else ""
            raise missing.no_instance(survey, Instance(*wanted[address]).address + of)
        return chosen


def _normal(host: str, port: int) -> tuple[str, int]:
    host = host.strip("[]").partition("%")[0].lower()
    try:
        return str(ipaddress.ip_address(host)), port
    except ValueError:
        return host, port
