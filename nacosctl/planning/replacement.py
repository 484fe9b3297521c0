"""Whether what is registered is a new process, or still the old one. Pure."""

from collections.abc import Collection
from typing import Literal

from nacosctl.model.roll import Process
from nacosctl.model.survey import Member, Survey

Likeness = Literal["new", "old", "unknown"]


def process_of(member: Member, connection: str = "") -> Process:
    return Process(member.id, member.version, member.build, sorted(member.reports), connection)


def compare(old: Process, now: Process) -> Likeness:
    """The companion's word comes first: a process that only lost its connection also goes and comes back."""
    if now.reporters:
        return "old" if set(old.reporters) & set(now.reporters) else "new"
    if now.id != old.id or old.seen_gone or now.version != old.version:
        return "new"
    if old.connection and now.connection:
        return "old" if old.connection == now.connection else "new"
    if old.reporters:
        return "old"
    return "unknown" if now.build == old.build else "new"


def successor(survey: Survey, old: Process, taken: Collection[str]) -> Member | None:
    """What is at its address, or else a newcomer to its cluster. `taken` are the ids that belong to others."""
    same = survey.member(old.id)
    if same and same.instance.healthy:
        return same
    cluster = old.instance.cluster
    newcomers = [
        member
        for member in survey.members
        if member.id not in taken and member.id != old.id and member.instance.cluster == cluster
    ]
    newcomers.sort(key=lambda member: (member.instance.ip != old.instance.ip, not member.instance.healthy))
    return next(iter(newcomers), same)
