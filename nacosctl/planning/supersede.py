"""Whether a later run has overruled the plan that this run applied. Pure."""

from nacosctl import words
from nacosctl.errors import Superseded
from nacosctl.model.journal import Journal
from nacosctl.model.survey import Survey
from nacosctl.planning.plan import Plan


def check_still_stands(applied: Plan, survey: Survey) -> None:
    mine, now = applied.journal, survey.journal
    if not survey.stored:
        raise Superseded(f"The record of {survey.service} was deleted while this run was using it.")
    for version in applied.own_versions:
        if mine.is_on(version) != now.is_on(version) and version in survey.by_version:
            raise _superseded(survey, f"{words.label(version)} is now {now.state(version)}")
    if applied.owns_release and _course(mine) != _course(now):
        raise _superseded(survey, "the release has taken another course")


def give_way(plan: Plan, own_mark: int) -> None:
    """Whoever switched a single instance after this run has the last word on it."""
    survey = plan.survey
    for target in plan.changes:
        known = survey.known(target.member)
        if (known.mark > own_mark and known.served) or (known.taken_out and target.after.enabled):
            if not plan.own_versions:
                raise _superseded(survey, f"{target.after.address} was switched again")
            if not target.after.enabled:
                raise _superseded(survey, f"{target.after.address} was put online again")
            del plan.targets[target.member.id]


def _course(journal: Journal) -> tuple[str, bool, int] | None:
    release = journal.release
    return (release.version, release.undone, release.share) if release else None


def _superseded(survey: Survey, how: str) -> Superseded:
    last = survey.journal.history[-1:]
    by = "".join(f" The last run was '{entry.command}' by {entry.user}." for entry in last)
    return Superseded(
        f"Another run has superseded this one: {how}.{by}", "See where things stand:", ["status"]
    )
