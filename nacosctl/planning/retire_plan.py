"""Which versions `retire` means, what it asks beyond "safe to stop", and its plan. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Member, Survey
from nacosctl.planning import missing
from nacosctl.planning.plan import Plan

IDLE = 60


@dataclass(frozen=True)
class Obstacle:
    text: str
    left: float | None = None  # None: it does not end by itself at a known time


def retiring(survey: Survey, version: str | None) -> list[str]:
    journal, release = survey.journal, survey.journal.release
    if version is None:
        # After a rollback, the pipeline's "old version" is the one that serves.
        if release and release.undone:
            raise Refused(
                f"The release of {release.version} was rolled back, so {words.labels(release.replaces)} must keep running.",
                "To retire the rejected version:",
                ["retire", "--version", release.version],
            )
        if not release or not release.replaces or release.guessed:
            raise Refused(
                f"{survey.service} has no version on standby.",
                f"Versions: {missing.version_summary(survey)}.",
            )
    elif not members_of(survey, [version]) and version not in journal.versions:
        raise missing.no_version(survey, version)
    chosen = release.replaces if version is None and release else [version or ""]
    for name in chosen:
        if journal.is_on(name):
            raise Refused(
                f"{words.label(name)} is {journal.state(name)} in {survey.service}.", "See:", ["status"]
            )
    if release and release.under_way and {release.version, *release.replaces} & set(chosen):
        raise Refused(
            f"The {'rollback' if release.undone else 'release'} of {words.label(release.version)} has not been"
            f" confirmed, so {words.labels(chosen)} must keep running.",
            "To finish it:",
            ["rollback"] if release.undone else ["promote", "--version", words.argument(release.version)],
        )
    return chosen


def members_of(survey: Survey, versions: list[str]) -> list[Member]:
    return [member for member in (*survey.members, *survey.departed) if member.version in versions]


def not_idle(survey: Survey, versions: list[str], offline_since: Mapping[str, int]) -> Iterator[Obstacle]:
    for version in versions:
        entry = survey.journal.versions.get(version)
        if entry and entry.standby_until > survey.now:
            until = words.moment(entry.standby_until)
            yield Obstacle(
                f"{words.label(version)} is on standby until {until}", entry.standby_until - survey.now
            )
    for member in members_of(survey, versions):
        address, left = member.instance.address, offline_since.get(member.id, -IDLE) + IDLE - survey.now
        if any(not report.idle for report in member.reports.values()):
            yield Obstacle(f"{address} has not been idle for a minute")
        elif not member.reports and left > 0:
            yield Obstacle(f"{address} has not been offline for a minute", left)


def mark_retired(survey: Survey, versions: list[str]) -> Plan:
    plan = Plan(survey)
    for version in versions:
        plan.journal.move(version, "retire", survey.now)
    release = plan.journal.release
    if release and set(versions) >= set([release.version] if release.undone else release.replaces):
        plan.journal.move_release("confirm")  # nobody had waited for it
    if unheard := [member.instance.address for member in survey.of(*versions) if not member.reports]:
        plan.notes.append(
            f"No evidence of idleness from {words.listed(unheard)}: with no companion, listeners and jobs still run."
        )
    return plan
