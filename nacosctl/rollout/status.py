"""How a service stands, and what to run next."""

from dataclasses import dataclass

from nacosctl import words
from nacosctl.confirm.audience import Audience, Consumer
from nacosctl.confirm.evidence import read_evidence
from nacosctl.confirm.verdict import witnesses
from nacosctl.errors import Drifted
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.model import Instance
from nacosctl.rollout import missing, promote_plan, shares
from nacosctl.rollout.drift import Drift, find_drift
from nacosctl.rollout.reader import Reader, Scope
from nacosctl.rollout.record import Record
from nacosctl.rollout.survey import Survey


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


@dataclass(frozen=True)
class Advice:
    why: str
    run: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    survey: Survey
    versions: list[VersionRow]
    consumers: list[Consumer]
    drift: list[Drift]
    advice: list[Advice]
    notes: list[str]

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
    missing.require_service(nacos, survey)
    return survey


def status_of(nacos: Nacos, scope: Scope, lenient: bool = True) -> Status:
    survey = Reader(nacos, scope, Record(nacos, scope.service), lenient).survey(read_evidence)
    audience = Audience(nacos.has_grpc).update(survey.evidence)
    return assess(survey, audience.consumers(witnesses([], survey.instances)))


def require_sound(statuses: list[Status]) -> None:
    faults = [f"{one.survey.service}: {drift.text}" for one in statuses for drift in one.drift]
    faults += [f"{one.survey.service}: nothing serves" for one in statuses if not one.serves]
    if faults and any(drift.repair for one in statuses for drift in one.drift):
        raise Drifted("\n".join(faults), "To repair it:", ["guard", "--once"])
    if faults:
        raise Drifted("\n".join(faults), "Put it right with online or offline.")


def assess(survey: Survey, consumers: list[Consumer]) -> Status:
    rows = sorted((_row(survey, version) for version in survey.by_version), key=lambda row: -row.share)
    drift = find_drift(survey)
    notes = [*survey.notes, missing.hidden_note(survey)] + [
        f"{member.instance.address} cannot read the intent: {report.intent_error}"
        for member in survey.members
        for report in member.reports.values()
        if report.intent_error
    ]
    return Status(
        survey, rows, consumers, drift, _advice(survey, rows, drift), [note for note in notes if note]
    )


def _row(survey: Survey, version: str) -> VersionRow:
    members, entry = survey.of(version), survey.journal.versions.get(version)
    own: list[Instance] = [member.instance for member in survey.serving(version)]
    rest = [m.instance for m in survey.members if m.instance.serving and m.version != version]
    state: str = entry.state if entry else "offline"
    return VersionRow(
        version,
        "new" if state == "offline" and version and not survey.journal.is_proven(version) else state,
        shares.share(len(own), len(rest)),
        shares.share(sum(i.weight for i in own), sum(i.weight for i in rest)),
        online=sum(member.instance.enabled for member in members),
        healthy=sum(member.instance.healthy for member in members),
        total=len(members),
        companions=sum(bool(member.reports) for member in members),
        standby_left=max(entry.standby_until - survey.now, 0) if entry and state == "standby" else None,
    )


def _advice(survey: Survey, rows: list[VersionRow], drift: list[Drift]) -> list[Advice]:
    release = survey.journal.release
    if release and release.phase == "rolling-back":
        return [Advice("finish the rollback", ("rollback",))]
    standing = release.replaces if release and not release.undone else []
    back = [name for name in standing if survey.ready(name) and survey.journal.state(name) != "retired"]
    undo = [Advice(f"return to {words.labels(back)}", ("rollback",))] if back else []
    if release and release.phase in ("open", "closing"):
        return [
            Advice(f"finish the release of {release.version}", ("promote", "--version", release.version)),
            *undo,
        ]
    repairs = [Advice("repair the drift", ("guard", "--once"))] if any(one.repair for one in drift) else []
    repairs += [
        Advice("if it should serve", ("online", "--instance", one.member.instance.address))
        for one in drift
        if one.kind == "taken_out" and one.member
    ][:1]
    if not any(instance.serving for instance in survey.instances):
        repairs += undo
    forward = [step for row in rows if row.version and (step := _forward(survey, row))]
    steps = list(dict.fromkeys(repairs + forward + (undo if release and not release.guessed else [])))
    if not steps and len(survey.enabled_versions()) > 1:
        return [
            Advice("several versions serve: make one the only one with nacosctl promote --version VERSION")
        ]
    return steps or [
        Advice(f"deploy the next version offline, with a new '{survey.journal.version_key}' label")
    ]


def _forward(survey: Survey, row: VersionRow) -> Advice | None:
    name, proven = row.version, survey.journal.is_proven
    beside_the_old = row.state == "live" and not proven(name) and any(map(proven, survey.enabled_versions()))
    if row.state == "new" or beside_the_old:
        if short := promote_plan.unready(survey, name, promote_plan.needed(survey, name, None)):
            return Advice(short, ("wait", "--ready", "--version", name))
        return Advice(f"switch all calls to {name}", ("promote", "--version", name))
    if row.standby_left is not None:
        when = f"in {words.duration(row.standby_left)}" if row.standby_left else "now"
        return Advice(
            f"{name} can be retired {when}",
            ("retire", "--version", name, *(["--wait"] * bool(row.standby_left))),
        )
    return Advice(f"power off {name}: it is {row.state}") if row.state == "retired" else None
