"""Which version `promote` means, and whether enough of it is ready. Pure."""

import re

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Survey
from nacosctl.planning import missing

_OWN_LABEL = "Give a new build a label of its own."


def find(survey: Survey, pipeline: str, waits: bool = True) -> str:
    """The version that a bare `promote` means. `waits` is false under --no-wait."""
    journal, release = survey.journal, survey.journal.release
    under_way = journal.releasing(release.version) if release else None
    found = [
        version
        for version in survey.by_version
        if version and not journal.is_proven(version) and journal.state(version) != "rejected"
        if not (under_way and version in under_way.replaces)
        if survey.stored or version not in survey.enabled_versions()
    ]
    if under_way and under_way.phase == "open" and under_way.version not in found:
        found.append(under_way.version)
    if survey.hidden:
        raise _ask_for_version(survey, "The newcomer may be among the instances that r-nacos hides.")
    if len(found) > 1:
        raise _ask_for_version(survey, f"{survey.service} has several new versions: {words.labels(found)}.")
    if found:
        _refuse_a_leftover(survey, found[0])
        return found[0]
    if not under_way:
        rejected = f" {release.version} was rolled back." if release and release.undone else ""
        raise _ask_for_version(survey, f"{survey.service} has no new version.{rejected}")
    if pipeline and pipeline != under_way.pipeline:
        raise _ask_for_version(
            survey, f"There is no new version, and another pipeline promoted {under_way.version}."
        )
    has_wait_left = under_way.phase == "closing" and (waits or not under_way.no_wait)
    if not pipeline and not has_wait_left:
        raise Refused(
            f"{survey.service} has no new version, and the release of {under_way.version} is finished.",
            "Deploy the new version first. To check that release again:",
            ["promote", "--version", under_way.version],
        )
    if redeployed := [
        name for name in survey.by_version if name in journal.versions and journal.versions[name].redeployed
    ]:
        raise _ask_for_version(
            survey, f"The instances of {words.labels(redeployed)} have changed during standby."
        )
    return under_way.version


def _refuse_a_leftover(survey: Survey, version: str) -> None:
    """The record cannot tell a newcomer from an old version that was left offline before the record began."""
    if survey.journal.releasing(version):
        return
    for live in filter(None, survey.enabled_versions()):
        # Once there is a record, labels that are not numbered alike, such as commit ids, say nothing of their age.
        comparable = not survey.journal.release or _pieces(live)[0::2] == _pieces(version)[0::2]
        if comparable and _pieces(version) < _pieces(live):
            raise _ask_for_version(
                survey, f"{version} may be an old version, as it sorts before {live}, which serves."
            )


def _pieces(label: str) -> list[tuple[int, str]]:
    """Text and numbers in turn, so that v10 comes after v9."""
    pieces = re.split(r"([0-9]+)", label)
    return [(len(p.lstrip("0")), p.lstrip("0")) if index % 2 else (0, p) for index, p in enumerate(pieces)]


def refuse_a_reused_label(survey: Survey, version: str, pipeline: str, expect_live: str | None) -> None:
    """A new build under the live label is no version of its own, so promoting the label would not release it."""
    journal, release = survey.journal, survey.journal.releasing(version)
    if not journal.is_on(version) or (release and release.under_way):
        return
    members = survey.of(version)
    suspects = [member for member in members if survey.is_other_build(member)]
    is_retry = bool(
        release and ((pipeline and release.pipeline == pipeline) or expect_live in release.replaces)
    )
    replaces_nothing = not any(name != version for name in survey.enabled_versions())
    if replaces_nothing and not is_retry:
        suspects += [member for member in members if survey.known(member).state in ("offline", "found-out")]
        builds = sorted({member.build for member in survey.serving(version)} - {""})
        if len(builds) > 1:
            raise Refused(
                f"{version} already serves, from several builds: {words.listed(builds, 4)}.", _OWN_LABEL
            )
    if suspects:
        where = words.listed(dict.fromkeys(member.instance.address for member in suspects), 4)
        raise Refused(
            f"{version} already serves, and promoting it would leave these of its instances offline: {where}.",
            f"{_OWN_LABEL} If they should serve as they are, use online --instance.",
        )


def _ask_for_version(survey: Survey, why: str) -> Refused:
    hint = f"Say which with --version. Versions: {missing.version_summary(survey)}. {missing.hidden_note(survey)}"
    return Refused(why, hint.strip())


def needed(survey: Survey, version: str, min_instances: int | None) -> int:
    """As many as it replaces."""
    if min_instances is not None:
        return min_instances
    release = survey.journal.releasing(version)
    if release and release.phase == "open":
        return max(sum(len(survey.ready(name)) for name in release.replaces), 1)
    others = [name for name in survey.enabled_versions() if name != version and survey.journal.is_on(name)]
    return max(len(survey.serving(*others)), 1)


def unready(survey: Survey, version: str, count: int) -> str:
    """Why fewer than `count` instances of the version are ready; empty if they are."""
    members, ready = survey.of(version), survey.ready(version)
    if len(ready) >= count:
        return ""
    faults = {
        "unhealthy": [m for m in members if not m.instance.healthy],
        "weight 0": [m for m in members if m.instance.healthy and m.instance.weight <= 0],
        "taken out": [m for m in members if m.instance.usable and survey.known(m).taken_out],
    }
    named = [
        f"; {fault}: {words.listed((m.instance.address for m in ms), 3)}"
        for fault, ms in faults.items()
        if ms
    ]
    return (
        f"{words.label(version)} has {len(ready)} of {words.count(count, 'instance')} ready{''.join(named)}"
    )


def not_all_up(survey: Survey, version: str, min_instances: int | None) -> str:
    """Which instances of a serving version are down. One that was taken out to be restarted counts once it is back."""
    members, last = survey.of(version), survey.stored and survey.stored.versions.get(version)
    count = max(len(members), last.size if last else 0) if min_instances is None else min_instances
    down = [member.instance.address for member in members if not member.instance.healthy]
    if len(members) - len(down) >= count:
        return ""
    unhealthy = f"; unhealthy: {words.listed(down, 3)}" * bool(down)
    return f"{words.label(version)} has {len(members) - len(down)} of {words.count(count, 'instance')} ready{unhealthy}"
