"""--expect-live: an outdated pipeline must not undo a newer release, and a retry must go on. Pure."""

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Survey
from nacosctl.planning.plan import Plan, Planner


def check_expected(survey: Survey, expected: str | None, planner: Planner | None = None) -> None:
    if expected is None:
        return
    live = {name for name in survey.enabled_versions() if survey.journal.is_on(name)}
    last = survey.journal.release
    plausible = expected in live or (last and expected in (last.version, *last.replaces))
    allowed = _allows(planner(survey), expected, live) if planner and plausible else expected in live
    if not allowed:
        alone = " alone" * (expected in live)
        raise Refused(
            f"Expected {words.label(expected)}{alone} to be live in {survey.service}, but found {words.labels(sorted(live))}.",
            "Another release has come between. If this one is still wanted, start a new pipeline.",
        )


def _allows(plan: Plan, expected: str, live: set[str]) -> bool:
    release = plan.journal.release
    if not (plan.owns_release and release):
        return expected in live or bool(plan.targets and not plan.changes)
    if release.undone:
        return release.version == expected and live <= {expected, *release.replaces}
    resumed = plan.survey.journal.releasing(release.version)
    is_retry = bool(resumed and expected in resumed.replaces)
    return (expected in live or is_retry) and live <= {expected, release.version}
