"""What to run next. Pure."""

from dataclasses import dataclass

from nacosctl import words
from nacosctl.model.survey import Survey
from nacosctl.planning import newcomer
from nacosctl.planning.drift import Drift
from nacosctl.planning.versions import VersionRow


@dataclass(frozen=True)
class Advice:
    why: str
    run: tuple[str, ...] = ()


def advise(survey: Survey, rows: list[VersionRow], drift: list[Drift]) -> list[Advice]:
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
        if short := newcomer.unready(survey, name, newcomer.needed(survey, name, None)):
            return Advice(short, ("wait", "--ready", "--version", name))
        return Advice(f"switch all calls to {name}", ("promote", "--version", name))
    if row.standby_left is not None:
        when = f"in {words.duration(row.standby_left)}" if row.standby_left else "now"
        return Advice(
            f"{name} can be retired {when}",
            ("retire", "--version", name, *(["--wait"] * bool(row.standby_left))),
        )
    return Advice(f"power off {name}: it is {row.state}") if row.state == "retired" else None
