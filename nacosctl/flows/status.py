"""How a service stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nacosctl import clock, words
from nacosctl.confirm.confirmation import Confirmation
from nacosctl.confirm.consumers import Consumer, SeenConsumers
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.safety import Safety
from nacosctl.confirm.verdict import Policy, witnesses
from nacosctl.confirm.whole_process import limited, merged, of_whole_processes
from nacosctl.engine import registrations
from nacosctl.engine.reader import Reader, Scope
from nacosctl.engine.services import require_service
from nacosctl.engine.switch_time import switch_of
from nacosctl.errors import Drifted
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.planning import missing
from nacosctl.planning.advice import Advice, advise
from nacosctl.planning.drift import Drift, dependence, find_drift, half_switched
from nacosctl.planning.versions import VersionRow, failed_work, row_of
from nacosctl.store.record import Record


@dataclass(frozen=True)
class Status:
    survey: Survey
    versions: list[VersionRow]
    consumers: list[Consumer]
    drift: list[Drift]
    advice: list[Advice]
    notes: list[str]
    safety: list[Safety] = field(default_factory=list)  # of each version that has instances offline
    together_with: list[Service] = field(default_factory=list)  # what else its processes register

    @property
    def serves(self) -> bool:
        return any(instance.serving for instance in self.survey.instances)

    @property
    def by_weight(self) -> bool:
        return bool(self.consumers) and all(consumer.honours_weights for consumer in self.consumers)

    def share(self, row: VersionRow) -> float:
        return row.weighted_share if self.by_weight else row.share


def survey_of(nacos: Nacos, scope: Scope, lenient: bool = True) -> Survey:
    survey = Reader(nacos, scope, Record(nacos, scope.service), lenient).survey()
    require_service(nacos, survey)
    return survey


def with_registrations(nacos: Nacos, scopes: Sequence[Scope]) -> registrations.Found:
    found = registrations.find(
        nacos, scopes, lambda s: Reader(nacos, s, Record(nacos, s.service), True).survey()
    )
    for scope in scopes:
        require_service(nacos, found.surveys[scope.service])
    return found


def registrations_with_evidence(nacos: Nacos, scopes: Sequence[Scope], lenient: bool) -> registrations.Found:
    return registrations.find(nacos, scopes, lambda scope: _survey_with_evidence(nacos, scope, lenient))


def statuses_of(nacos: Nacos, found: registrations.Found) -> list[Status]:
    """Of the named services, each followed by the others that its processes register."""
    statuses: list[Status] = []
    for unit in found.units:
        surveys = [found.surveys[service] for service in unit]
        own = {s.service: _status(nacos, s, found.scopes[s.service]) for s in surveys}
        answers = of_whole_processes(
            surveys, {s: merged(one.safety) for s, one in own.items()}, found.connections
        )
        for service, status in own.items():
            notes = [str(doubt) for doubt in found.doubts if doubt.service == service]
            statuses.append(
                replace(
                    status,
                    safety=[limited(one, answers[service]) for one in status.safety],
                    drift=status.drift + half_switched(status.survey, surveys, found.connections),
                    notes=[*status.notes, *notes, *found.notes * (not statuses)],
                    together_with=[other for other in unit if other != service],
                )
            )
    return statuses


def status_of(nacos: Nacos, scope: Scope, lenient: bool = True) -> Status:
    return _status(nacos, _survey_with_evidence(nacos, scope, lenient), scope)


def _survey_with_evidence(nacos: Nacos, scope: Scope, lenient: bool) -> Survey:
    return Reader(nacos, scope, Record(nacos, scope.service), lenient).survey(read_evidence)


def _status(nacos: Nacos, survey: Survey, scope: Scope) -> Status:
    seen_consumers = SeenConsumers(nacos.has_grpc).update(survey.evidence)
    status = assess(
        survey, seen_consumers.consumers(witnesses([], survey.instances), watchers=scope.watchers)
    )
    policy = Policy(watchers=tuple(scope.watchers))
    released = [row.version for row in status.versions if row.state != "new"]
    safety = [one for version in released if (one := _safety(nacos, survey, version, policy))]
    return replace(status, safety=safety, notes=[*status.notes, *nacos.unchecked])


def _safety(nacos: Nacos, survey: Survey, version: str, policy: Policy) -> Safety | None:
    running = [*survey.of(version), *(m for m in survey.departed if m.reports and m.version == version)]
    if not (offline := [member for member in running if not member.instance.enabled]):
        return None
    confirmation = Confirmation(nacos, survey.service, policy)
    confirmation.open(switch_of(survey, offline, {}), offline)
    return confirmation.weigh(survey, survey.evidence, clock.monotonic())


def require_sound(statuses: list[Status]) -> None:
    faults = [f"{one.survey.service}: {drift.text}" for one in statuses for drift in one.drift]
    faults += [f"{one.survey.service}: nothing serves" for one in statuses if not one.serves]
    if faults and any(drift.repair for one in statuses for drift in one.drift):
        raise Drifted("\n".join(faults), "To repair it:", ["guard", "--once"])
    if faults:
        raise Drifted("\n".join(faults), "Put it right with online or offline.")


def assess(survey: Survey, consumers: list[Consumer]) -> Status:
    rows = sorted((row_of(survey, version) for version in survey.by_version), key=lambda row: -row.share)
    drift = find_drift(survey)
    notes = [*survey.notes, missing.hidden_note(survey), dependence(survey)] + [
        f"{member.instance.address} cannot read the intent: {report.intent_error}"
        for member in survey.members
        for report in member.reports.values()
        if report.intent_error
    ]
    notes += failed_work(survey)
    if not_held := sorted({name for m in survey.members for r in m.reports.values() for name in r.not_held}):
        notes.append(f"This work goes on while an instance is offline: {words.listed(not_held)}.")
    return Status(
        survey, rows, consumers, drift, advise(survey, rows, drift), [note for note in notes if note]
    )
