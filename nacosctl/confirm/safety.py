"""The one answer to "is it safe to stop?". Pure: the caller supplies the evidence."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from nacosctl import words
from nacosctl.confirm.verdict import ConsumerRow
from nacosctl.model.registry import Instance
from nacosctl.model.survey import Member, Survey
from nacosctl.protocol.reports import ProviderReport

KNOWN_STATES = ("online", "draining", "drained")
NO_COMPANION_NOW = "if it now runs without one, say so with offline --force"


@dataclass(frozen=True)
class Subject:
    """An instance that somebody wants to stop. It need not be registered any more."""

    member: Member
    mark: int  # of the switch that its reports must answer
    reports: Mapping[str, ProviderReport]  # the last of each process that has not said goodbye
    vanished: Collection[str] = ()  # those of them that can no longer be read
    said_goodbye: bool = False
    may_return: bool = False  # it left so lately that it may only have lost its connection


@dataclass(frozen=True)
class DrainRow:
    member: Member
    state: Literal["drained", "draining", "unknown"]
    reason: str = ""
    seconds: float = 0

    @property
    def instance(self) -> Instance:
        return self.member.instance


@dataclass(frozen=True)
class Gap:
    """What may go on at an address, though nacosctl does not wait for it."""

    address: str
    kind: Literal["no_companion", "vanished", "work_not_held", "streams"]
    what: str


@dataclass(frozen=True)
class Safety:
    consumers: list[ConsumerRow] = field(default_factory=list)
    drains: list[DrainRow] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)  # safe to stop
    versions: list[str] = field(default_factory=list)  # all of whose instances are
    not_covered: list[Gap] = field(default_factory=list)
    objection: str = ""  # why nothing is safe to stop, however long one waits

    @property
    def heard(self) -> bool:
        """Every consumer that can report has confirmed."""
        return all(row.state != "pending" or row.consumer.silence for row in self.consumers)

    @property
    def followed(self) -> bool:
        """Every consumer has the switch, confirmed or assumed."""
        return all(row.state != "pending" for row in self.consumers)

    @property
    def missing(self) -> list[str]:
        """What is still waited for."""
        return [f"{row.consumer} ({row.reason})" for row in self.consumers if row.state == "pending"] + [
            f"{row.instance.address} ({row.reason})" for row in self.drains if row.state == "draining"
        ]

    @property
    def only_time_is_left(self) -> bool:
        return self.heard and all(row.state != "draining" for row in self.drains)


def safe_to_stop(survey: Survey, subjects: Sequence[Subject], consumers: Sequence[ConsumerRow]) -> Safety:
    """`consumers` are the rows of the switch that took the subjects offline."""
    drains = [_drain(survey, subject) for subject in subjects]
    gaps = [
        gap
        for subject, row in zip(subjects, drains, strict=True)
        for gap in _gaps(survey, subject, row, consumers)
    ]
    objection = _objection(survey, consumers)
    let_go = not objection and all(row.state != "pending" for row in consumers)
    lost = {gap.address for gap in gaps if gap.kind == "vanished"}
    safe = [
        row.member
        for row in drains
        if let_go and row.state != "draining" and row.instance.address not in lost
        if not _is_kept_for_a_step(survey, row.member)
    ]
    ids = {(member.id, member.version) for member in safe}  # an address may have passed to another version
    running = [*survey.members, *(member for member in survey.departed if member.reports)]
    unsafe = [member for member in running if (member.id, member.version) not in ids]
    unsafe += [row.member for row in drains if row.state == "draining"]
    # One process may be registered in several clusters.
    addresses = dict.fromkeys(member.instance.address for member in safe)
    for member in unsafe:
        addresses.pop(member.instance.address, None)
    versions = {member.version for member in safe} - {member.version for member in unsafe}
    return Safety(list(consumers), drains, list(addresses), sorted(versions), gaps, objection)


def across(answers: Sequence[Safety]) -> tuple[list[str], list[str]]:
    """The addresses and the versions that are safe to stop in every service that they were asked about."""
    addresses = dict.fromkeys(address for one in answers for address in one.addresses)
    versions = dict.fromkeys(version for one in answers for version in one.versions)
    for one in answers:
        for address in {row.instance.address for row in one.drains} - set(one.addresses):
            addresses.pop(address, None)
        for version in {row.member.version for row in one.drains} - set(one.versions):
            versions.pop(version, None)
    return list(addresses), list(versions)


def _objection(survey: Survey, consumers: Sequence[ConsumerRow]) -> str:
    if not any(instance.serving for instance in survey.instances):
        return "no other instance serves"
    if any(map(_is_cut_short, consumers)):
        return "--assume-after is shorter than a stock consumer's lag: one may still be calling"
    return ""


def _is_cut_short(row: ConsumerRow) -> bool:
    return row.state == "assumed" and row.seconds < row.consumer.lag


def _is_kept_for_a_step(survey: Survey, member: Member) -> bool:
    """In mid-release the old version is the way back, and the new one has steps to come."""
    entry = survey.journal.instances.get(member.id)
    release = survey.journal.release
    in_steps = bool(release and release.phase == "open" and survey.journal.is_on(member.version))
    return in_steps and bool(entry and entry.state == "offline") and survey.is_registered(member)


def _drain(survey: Survey, subject: Subject) -> DrainRow:
    member = subject.member
    if member.instance.enabled:
        return DrainRow(member, "draining", "it is online")
    for process, report in subject.reports.items():
        if work := _work(report, subject.mark, process in subject.vanished):
            return DrainRow(member, "draining", work)
    if subject.reports or subject.said_goodbye:
        return DrainRow(member, "drained")
    if not survey.had_companion(member):
        return DrainRow(member, "unknown", "no companion: its messages and jobs were not stopped")
    if survey.is_registered(member) and member.instance.healthy:
        return DrainRow(
            member, "draining", f"its companion's report has vanished or cannot be read; {NO_COMPANION_NOW}"
        )
    if survey.known(member).confirmed:
        return DrainRow(member, "drained")
    state: Literal["draining", "unknown"] = "draining" if subject.may_return else "unknown"
    return DrainRow(member, state, "its report vanished before it had drained")


def _work(report: ProviderReport, mark: int, vanished: bool) -> str:
    fresh = report.mark >= mark
    if fresh and report.state == "drained":
        return ""
    if vanished:
        return "its report vanished before it had drained"
    if report.state not in KNOWN_STATES:
        return f"its companion says '{report.state[:40]}', which this nacosctl does not know"
    if not fresh or report.state == "online":
        return "it has not reported this switch"
    if report.busy:
        return f"in flight: {words.listed(report.busy, 5)}"
    if report.calling:
        return f"still called by {words.listed((report.names.get(c, c) for c in report.calling), 3)}"
    return "it is stopping its work"


def _gaps(survey: Survey, subject: Subject, row: DrainRow, consumers: Sequence[ConsumerRow]) -> Iterator[Gap]:
    address = row.instance.address
    if row.state == "unknown" and survey.had_companion(row.member):
        yield Gap(address, "vanished", "it left without saying that it had drained, and may still be working")
    elif row.state == "unknown":
        yield Gap(address, "no_companion", "messages and jobs there were not stopped")
    reports = subject.reports.values()
    if not_held := sorted({name for report in reports for name in report.not_held}):
        yield Gap(
            address, "work_not_held", f"this work goes on while it is offline: {words.listed(not_held)}"
        )
    holders = [
        str(one.consumer)
        for one in consumers
        if one.consumer.report and row.instance.dialled in one.consumer.report.streams
    ]
    if holders or any(report.streams for report in reports):
        whose = f", of {words.listed(holders, 3)}" * bool(holders)
        yield Gap(address, "streams", f"stopping it closes standing streams that are still open{whose}")
