"""The plans of `rollback`: what to return to, and the two halves of going there. Pure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.journal import Release
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.planning import missing, releases
from nacosctl.planning.plan import Plan

TOGETHER = 120  # seconds


@dataclass(frozen=True)
class Undo:
    release: Release
    bad: list[str]
    force: bool = False
    min_instances: int | None = None

    @property
    def back(self) -> list[str]:
        return self.release.replaces


def last_release(survey: Survey, only: str | None) -> Undo | None:
    """None if the last release was not the version's that `only` names."""
    release = survey.journal.release
    if only is not None and not (release and release.version == only):
        if release and release.phase == "reversed" and only in release.replaces:
            raise _reversed(release)
        return None
    if not release:
        raise Refused(
            f"{survey.service} has no recorded release to undo.",
            f"Switch with online and offline. Versions: {missing.version_summary(survey)}.",
        )
    if release.phase == "reversed" and only is None:
        raise _reversed(release)
    strangers = [
        name for name in survey.enabled_versions() if name not in (release.version, *release.replaces)
    ]
    if not survey.serving(release.version) and any(map(survey.journal.is_proven, strangers)) and only is None:
        raise Refused(
            f"The last recorded release is {words.label(release.version)}, but {words.labels(strangers)} serves now.",
            "Say where to go with --to VERSION.",
        )
    # Where nothing told which version is the older, the undo only brings back what was taken offline.
    return Undo(release, [] if release.guessed and only is None else [release.version])


def for_registration(survey: Survey, undo: Undo) -> Undo:
    """The same undo in another service of the same processes, whose record may not know of the release."""
    own = survey.journal.release
    if own and own.version == undo.release.version:
        return replace(undo, release=replace(own, replaces=undo.back, guessed=undo.release.guessed))
    clusters = sorted({member.instance.cluster for member in survey.of(*undo.back)})
    return replace(undo, release=replace(undo.release, clusters=clusters))


def has_nothing_to_undo(survey: Survey, only: str | None, pipeline: str) -> bool:
    """Whether this `rollback` follows a promote that switched nothing. It must not undo the release before."""
    journal, release = survey.journal, survey.journal.release
    if pipeline not in journal.attempts or not release or release.undone:
        return False
    if only is not None:
        return bool(pipeline) and journal.attempts[pipeline] == only
    if pipeline:
        return True
    # With no pipeline to tell by, it may be a failure hook or a person who means the release before.
    tried = journal.attempts[pipeline]
    raise Refused(
        f"The last promote of {survey.service}{f', of {tried},' * bool(tried)} switched nothing, so it needs no rollback.",
        f"To undo the release before it, of {words.label(release.version)}:",
        ["rollback", "--version", words.argument(release.version)],
    )


def require_one_release(undos: Mapping[Service, Undo]) -> None:
    """Of several services, one may have had no part in the last release; its own last was a good one."""
    releases = [undo.release for undo in undos.values()]
    times = [release.started for release in releases]
    together = len({release.pipeline for release in releases}) == 1 and max(times) - min(times) <= TOGETHER
    if not together and len({release.version for release in releases}) > 1:
        shown = (
            f"{service} {undo.release.version} at {words.moment(undo.release.started)}"
            for service, undo in undos.items()
        )
        raise Refused(
            f"These services were last released separately: {words.listed(shown)}.",
            "Name the release to undo with --version, or only its services.",
        )


def _reversed(release: Release) -> Refused:
    return Refused(
        f"The release of {release.version} was already undone by hand, so it is not clear which way is back.",
        "Say where to go with --to VERSION.",
    )


def to_version(survey: Survey, version: str, pipeline: str) -> Undo:
    journal, release = survey.journal, survey.journal.release
    if not survey.of(version):
        raise missing.no_version(survey, version)
    was_replaced = bool(release and version in release.replaces)
    if not (journal.is_proven(version) or was_replaced):
        raise Refused(
            f"{version} has never served, so it is no standby.",
            "To release it:",
            ["promote", "--version", version],
        )
    bad = [name for name in survey.enabled_versions() if name != version]
    if release and was_replaced:
        return Undo(replace(release, replaces=[version], guessed=False), sorted({*bad, release.version}))
    clusters = sorted({member.instance.cluster for member in survey.serving(*survey.by_version)})
    leaving = next((name for name in bad if journal.is_on(name)), release.version if release else version)
    return Undo(Release(leaving, [version], "open", survey.now, pipeline, clusters), bad)


def bring_back(survey: Survey, undo: Undo) -> Plan:
    plan = Plan(survey)
    journal = plan.journal
    ready = survey.ready(*undo.back)
    if not undo.force:
        _check_standby(survey, undo)
    for member in ready:
        # A step's weights stay until the bad version is out, or its share would jump.
        plan.put(member, "online", member.instance.weight, lent=survey.known(member).weight is not None)
    for name in undo.back:
        if survey.ready(name):
            journal.move(name, "go live", survey.now)
            plan.own_versions.add(name)
    last = journal.release
    phase = last.phase if last and last.version == undo.release.version else "open"
    journal.release = replace(undo.release, phase=phase, no_wait=False).after("roll back")
    journal.forget_attempt("")
    journal.roll = None
    plan.owns_release = True
    return plan


def take_out(survey: Survey, undo: Undo) -> Plan:
    plan = bring_back(survey, undo)
    if survey.serving(*undo.bad) and not undo.force and (short := shortfall(survey, undo)):
        raise Refused(
            f"{short}, so {words.labels(undo.bad)} stays online.",
            "Start more and run this again, or accept fewer with --min-instances N.",
        )
    for member in survey.ready(*undo.back):
        plan.put(member, "online")
    plan.take_offline(survey.of(*undo.bad))
    plan.return_lent_weights()
    for name in undo.bad:
        went_online = name == undo.release.version and name in survey.enabled_versions()
        if went_online or plan.journal.is_on(name):
            plan.journal.move(name, "reject", survey.now)
        plan.own_versions.add(name)
    serving = plan.enabled_versions_after()
    if len(serving) == 1 and serving <= set(undo.back):
        releases.make_sole(plan, next(iter(serving)))
    if others := sorted(serving - set(undo.back)):
        plan.notes.append(f"{words.labels(others)} was not put online by this release, and stays online.")
    return plan


def shortfall(survey: Survey, undo: Undo) -> str:
    before = sum(
        survey.journal.versions[name].capacity for name in undo.back if name in survey.journal.versions
    )
    least = math.ceil(before / 2) if undo.min_instances is None else undo.min_instances
    ready = len(survey.ready(*undo.back))
    if ready >= max(least, 1):
        return ""
    return f"{words.labels(undo.back)} has {words.count(ready, 'healthy instance')} of the {before} it had and needs {least}"


def _check_standby(survey: Survey, undo: Undo) -> None:
    if not undo.back:
        raise Refused(
            f"{undo.release.version} was the first release, so there is nothing to return to.",
            "To take it offline all the same, pass --force.",
        )
    if not survey.ready(*undo.back):
        raise Refused(
            f"{words.labels(undo.back)} has no healthy instance to return to.",
            f"Start it again, then repeat this. {missing.hidden_note(survey)}".strip(),
        )
    for name in undo.back:
        version = survey.journal.versions.get(name)
        if version and version.state == "retired":
            raise Refused(
                f"{words.label(name)} is retired, so it may be powered off at any moment.",
                "If it is sure to keep running, pass --force.",
            )
        builds = {member.build for member in survey.ready(name)} - {""}
        if (
            version
            and not version.on
            and version.builds
            and (changed := sorted(builds - set(version.builds)))
        ):
            raise Refused(
                f"{words.label(name)} now runs build {words.listed(changed)}, not {words.listed(version.builds)} as when it served.",
                "Deploy the old build again, or pass --force.",
            )
