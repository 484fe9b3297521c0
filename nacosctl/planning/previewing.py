"""Which instances can be previewed, and what their reports and their consumers' say of a preview. Pure."""

from collections import Counter

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.survey import Member, Survey
from nacosctl.planning import missing
from nacosctl.protocol.reports import ConsumerReport, ProviderReport


def able(survey: Survey, version: str) -> list[Member]:
    """Those that offer themselves to consumers when their version is previewed."""
    return [
        member
        for member in survey.of(version)
        if not survey.known(member).taken_out and any(map(_follows, member.reports.values()))
    ]


def why_none(survey: Survey, version: str) -> Refused:
    members, name = survey.of(version), f"{words.label(version)} of {survey.service}"
    if not members:
        return missing.no_version(survey, version)
    if all(survey.known(member).taken_out for member in members):
        return Refused(f"{name} cannot be previewed: all its instances were taken out.")
    reports = [report for member in members for report in member.reports.values()]
    if error := next((report.intent_error for report in reports if report.previews), ""):
        return Refused(f"{name} cannot be previewed: it cannot read the intent: {error}")
    if reports:
        return Refused(f"{name} cannot be previewed: its companion is too old, or it serves no port.")
    return Refused(
        f"{name} cannot be previewed: it has no companion.", "Add the starter or the Python companion."
    )


def not_routing(survey: Survey) -> list[str]:
    """Who could follow the record's preview, and has not."""
    preview = survey.journal.preview
    assert preview
    addresses = {member.instance.dialled for member in able(survey, preview.version)}
    if not addresses:
        return [f"an instance of {words.label(preview.version)}"]
    providers = [r for member in survey.members for r in member.reports.values() if _follows(r)]
    consumers = [report for report in survey.evidence.consumers.values() if report.previews]
    return [_provider(report) for report in providers if report.preview != preview.id] + [
        _consumer(report) for report in consumers if report.routes.get(preview.id, 0) < len(addresses)
    ]


def still_previewing(survey: Survey) -> list[str]:
    """Who has a preview that the record no longer has."""
    current = {"", survey.journal.preview.id} if survey.journal.preview else {""}
    evidence = survey.evidence
    return [_provider(report) for report in evidence.providers.values() if report.preview not in current] + [
        _consumer(report) for report in evidence.consumers.values() if report.routes.keys() - current
    ]


def tagged_calls(survey: Survey, preview_id: str) -> Counter[str]:
    """By the version that got them."""
    calls: Counter[str] = Counter()
    for member in (*survey.members, *survey.departed):
        calls[member.version] += sum(r.tagged_calls.get(preview_id, 0) for r in member.reports.values())
    return +calls


def _follows(report: ProviderReport) -> bool:
    return report.previews and not report.intent_error


def _provider(report: ProviderReport) -> str:
    return f"{report.ip}:{report.port}"


def _consumer(report: ConsumerReport) -> str:
    return " at ".join(filter(None, [report.app or "a consumer", report.host]))
