"""How a release begins, ends and is undone in the journal, whether by `promote` or by hand. Pure."""

from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.journal import Phase, Release
from nacosctl.planning.plan import Plan

DEFAULT_STANDBY = 3600.0


@dataclass(frozen=True)
class ReleaseSettings:
    pipeline: str = ""
    standby: float = DEFAULT_STANDBY


def live_others(plan: Plan, version: str) -> list[str]:
    return [name for name in plan.survey.enabled_versions() if name != version and plan.journal.is_on(name)]


def begin(
    plan: Plan, version: str, replaces: list[str], settings: ReleaseSettings, phase: Phase = "open"
) -> None:
    survey, journal = plan.survey, plan.journal
    for name in replaces:
        if journal.state(name) == "canary":
            raise Refused(
                f"The release of {words.label(name)} is under way.", "Promote it, or undo it:", ["rollback"]
            )
        journal.versions[name] = replace(journal.versions[name], capacity=len(survey.serving(name)))
    clusters = sorted({member.instance.cluster for member in survey.serving(*replaces)})
    journal.release = Release(version, replaces, phase, survey.now, settings.pipeline, clusters)


def put_on_standby(plan: Plan, version: str, settings: ReleaseSettings) -> None:
    survey, journal = plan.survey, plan.journal
    if journal.state(version) != "standby":
        journal.set_state(version, "standby", survey.now)
        journal.versions[version] = replace(
            journal.versions[version],
            proven=True,
            standby_until=survey.now + round(settings.standby),
            builds=sorted({member.build for member in survey.of(version)} - {""}),
            redeployed=False,
        )


def make_sole(plan: Plan, version: str) -> None:
    plan.journal.set_state(version, "live", plan.survey.now)
    plan.journal.versions[version] = replace(plan.journal.versions[version], proven=True)


def went_online(plan: Plan, version: str, whole: bool, settings: ReleaseSettings) -> None:
    journal, release = plan.journal, plan.journal.release
    entry = journal.versions.get(version)
    # An untouched standby that comes back is the first half of a rollback by hand.
    comes_back = bool(entry and entry.state in ("standby", "retired") and not entry.redeployed)
    established = bool(entry and entry.on and entry.proven)
    if not (
        journal.releasing(version) or established or (comes_back and release and version in release.replaces)
    ):
        others = live_others(plan, version)
        begin(plan, version, others, settings, "open" if others else "done")
    if whole:
        journal.set_state(version, "live", plan.survey.now)
        plan.own_versions.add(version)
    elif journal.state(version) in (None, "rejected"):
        journal.set_state(version, "offline", plan.survey.now)


def went_offline(plan: Plan, version: str, settings: ReleaseSettings) -> None:
    journal, now = plan.journal, plan.survey.now
    plan.own_versions.add(version)
    rest = sorted(plan.enabled_versions_after())
    own = journal.releasing(version)
    if own and (own.phase == "open" or set(rest) & set(own.replaces)):
        journal.set_state(version, "rejected", now)
        journal.set_phase("rolled-back" if own.phase == "open" else "reversed")
    elif journal.is_on(version):
        _was_replaced(plan, version, rest, settings)
    elif journal.state(version) is None:
        journal.set_state(version, "offline", now)
    else:
        return
    if len(rest) == 1:
        make_sole(plan, rest[0])
        plan.return_lent_weights()


def _was_replaced(plan: Plan, version: str, rest: list[str], settings: ReleaseSettings) -> None:
    journal, release = plan.journal, plan.journal.release
    in_release = release and version in release.replaces and release.version in rest and not release.undone
    if release and in_release and not release.guessed:
        put_on_standby(plan, version, settings)
        if rest == [release.version]:
            journal.release = replace(release, phase="done", share=100)
        return
    proven = journal.is_proven(version)
    if len(rest) == 1 and (proven or not journal.is_proven(rest[0])):
        begin(plan, rest[0], [version], settings, "done")
        assert journal.release
        journal.release = replace(journal.release, share=100, guessed=not proven)
    if proven:
        put_on_standby(plan, version, settings)
    else:
        journal.set_state(version, "offline", plan.survey.now)
