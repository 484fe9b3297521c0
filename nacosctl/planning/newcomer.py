"""Which version `promote` means, and whether enough of it is ready. Pure."""

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Survey
from nacosctl.planning import missing


def find(survey: Survey, pipeline: str) -> str:
    """The version that a bare `promote` means."""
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
        return found[0]
    if not under_way:
        rejected = f" {release.version} was rolled back." if release and release.undone else ""
        raise _ask_for_version(survey, f"{survey.service} has no new version.{rejected}")
    if pipeline and pipeline != under_way.pipeline:
        raise _ask_for_version(
            survey, f"There is no new version, and another pipeline promoted {under_way.version}."
        )
    if redeployed := [
        name for name in survey.by_version if name in journal.versions and journal.versions[name].redeployed
    ]:
        raise _ask_for_version(
            survey, f"The instances of {words.labels(redeployed)} have changed during standby."
        )
    return under_way.version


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
    return f"{version} has {len(ready)} of {words.count(count, 'instance')} ready{''.join(named)}"
