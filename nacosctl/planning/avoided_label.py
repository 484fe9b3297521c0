"""A label that keeps a consumer's balancer from every instance. Pure."""

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Survey
from nacosctl.planning.plan import Plan

OTHER_KEY = "Label with another key, such as release, and set version_key to it."


def avoiders(survey: Survey, label: str) -> list[str]:
    """The applications that send untagged calls only to instances without this label."""
    reports = survey.evidence.consumers.values()
    return sorted({report.app or report.host for report in reports if report.avoids_label == label})


def check_still_called(plan: Plan, force: bool) -> None:
    """Such a consumer would confirm the switch, and then answer 503."""
    for label in sorted({report.avoids_label for report in plan.survey.evidence.consumers.values()} - {""}):
        if not force and _serves_without(plan.survey, label) and not _serves_without(plan.result(), label):
            raise Refused(
                f"Every online instance would have the label '{label}', and untagged calls go only to"
                f" instances without it from: {words.listed(avoiders(plan.survey, label))}.",
                f"{OTHER_KEY} If all calls are tagged, add --force.",
            )


def _serves_without(survey: Survey, label: str) -> bool:
    return any(instance.serving and label not in instance.metadata for instance in survey.instances)
