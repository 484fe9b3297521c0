"""How a release begins, ends and is undone in the journal, whether by `promote` or by hand. Pure."""

from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.journal import Release
from nacosctl.planning.plan import Plan

DEFAULT_STANDBY = 3600.0


@dataclass(frozen=True)
class ReleaseSettings:
    pipeline: str = ""
    standby: float = DEFAULT_STANDBY


def live_others(plan: Plan, version: str) -> list[str]:
    return [name for name in plan.survey.enabled_versions() if name != version and plan.journal.is_on(name)]


def begin(plan: Plan, version: str, replaces: list[str], settings: ReleaseSettings) -> None:
    survey, journal = plan.survey, plan.journal
    for name in replaces:
        if journal.state(name) == "canary":
            raise Refused(
                f"The release of {words.label(name)} is under way.", "Promote it, or undo it:", ["rollback"]
            )
        journal.versions[name] = replace(journal.versions[name], capacity=len(survey.serving(name)))
    clusters = sorted({member.instance.cluster for member in survey.serving(*replaces)})
    journal.release = Release(version, replaces, "open", survey.now, settings.pipeline, clusters)
    journal.forget_attempt("")
    journal.forget_attempt(settings.pipeline)


def _close_at_once(plan: Plan) -> None:
    """It has replaced no version that is known to have served, so no later step depends on a confirmation."""
    plan.journal.move_release("old offline")
    plan.journal.move_release("confirm")


def put_on_standby(plan: Plan, version: str, settings: ReleaseSettings) -> None:
    survey, journal = plan.survey, plan.journal
    if journal.state(version) != "standby":
        journal.move(version, "replace", survey.now)
        journal.versions[version] = replace(
            journal.versions[version],
            proven=True,
            standby_until=survey.now + round(settings.standby),
            builds=sorted({member.build for member in survey.of(version)} - {""}),
        )


def make_sole(plan: Plan, version: str) -> None:
    plan.journal.move(version, "go live", plan.survey.now)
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
        begin(plan, version, others, settings)
        if not others:
            _close_at_once(plan)
    if whole:
        journal.move(version, "go live", plan.survey.now)
        plan.own_versions.add(version)
    else:
        journal.move(version, "tried", plan.survey.now)


def went_offline(plan: Plan, version: str, settings: ReleaseSettings) -> None:
    journal, now = plan.journal, plan.survey.now
    plan.own_versions.add(version)
    rest = sorted(plan.enabled_versions_after())
    own = journal.releasing(version)
    if own and (own.phase == "open" or set(rest) & set(own.replaces)):
        journal.move(version, "reject", now)
        journal.move_release("new offline")
    elif journal.is_on(version):
        _was_replaced(plan, version, rest, settings)
    elif journal.state(version) is None:
        journal.move(version, "held back", now)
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
            journal.release = replace(release.after("old offline"), share=100)
        return
    proven = journal.is_proven(version)
    if len(rest) == 1 and (proven or not journal.is_proven(rest[0])):
        begin(plan, rest[0], [version], settings)
        assert journal.release
        journal.release = replace(journal.release.after("old offline"), share=100, guessed=not proven)
        if not proven:
            _close_at_once(plan)
    if proven:
        put_on_standby(plan, version, settings)
    else:
        journal.move(version, "held back", plan.survey.now)
