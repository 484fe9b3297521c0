"""How each version of a service stands. Pure."""

from dataclasses import dataclass

from nacosctl import words
from nacosctl.model.registry import Instance
from nacosctl.model.survey import Survey
from nacosctl.planning import shares


@dataclass(frozen=True)
class VersionRow:
    version: str
    state: str
    share: float  # of the calls of consumers that ignore weights
    weighted_share: float
    online: int
    healthy: int
    total: int
    companions: int
    standby_left: int | None

    @property
    def weights_matter(self) -> bool:
        return abs(self.share - self.weighted_share) >= 0.5


def row_of(survey: Survey, version: str) -> VersionRow:
    members, entry = survey.of(version), survey.journal.versions.get(version)
    own: list[Instance] = [member.instance for member in survey.serving(version)]
    rest = [m.instance for m in survey.members if m.instance.serving and m.version != version]
    return VersionRow(
        version,
        _shown_state(survey, version),
        shares.share(len(own), len(rest)),
        shares.share(sum(i.weight for i in own), sum(i.weight for i in rest)),
        online=sum(member.instance.enabled for member in members),
        healthy=sum(member.instance.healthy for member in members),
        total=len(members),
        companions=sum(bool(member.reports) for member in members),
        standby_left=max(entry.standby_until - survey.now, 0) if entry and entry.state == "standby" else None,
    )


def _shown_state(survey: Survey, version: str) -> str:
    entry = survey.journal.versions.get(version)
    if entry and entry.state == "retired" and entry.redeployed and not version:
        return "new"  # these are not the unlabelled instances that were retired
    # The record is written before the instances are, and a run may die in between.
    never_served = entry and entry.on and not entry.proven and version not in survey.enabled_versions()
    if entry and entry.state != "offline" and not never_served:
        return entry.state
    return "new" if version and not survey.journal.is_proven(version) else "offline"


def failed_work(survey: Survey) -> list[str]:
    return [
        f"Work at {member.instance.address} cannot start: {words.listed(report.failed, 3)}."
        for member in survey.members
        for report in member.reports.values()
        if report.failed and member.instance.enabled
    ]
