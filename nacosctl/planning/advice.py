"""What to run next. Pure."""

from dataclasses import dataclass

from nacosctl import words
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Survey
from nacosctl.planning import newcomer
from nacosctl.planning.drift import Drift
from nacosctl.planning.roll_start import last_roll
from nacosctl.planning.versions import VersionRow


@dataclass(frozen=True)
class Advice:
    why: str
    run: tuple[str, ...] = ()


def advise(survey: Survey, rows: list[VersionRow], drift: list[Drift]) -> list[Advice]:
    release, roll = survey.journal.release, last_roll(survey.journal)
    if roll:
        return _after_a_roll(survey, roll, rows, drift)
    if release and release.phase == "rolling-back" and release.under_way:
        return [Advice("finish the rollback", ("rollback",))]
    standing = release.replaces if release and not release.undone else []
    back = [name for name in standing if survey.ready(name) and survey.journal.state(name) != "retired"]
    undo = [Advice(f"return to {words.labels(back)}", ("rollback",))] if back else []
    if release and release.under_way:
        name = words.argument(release.version)
        return [
            Advice(f"finish the release of {name}", ("promote", "--version", name)),
            *undo,
        ]
    repairs = _repairs(drift)
    if not any(instance.serving for instance in survey.instances):
        repairs += undo
    forward = [step for row in rows for step in _forward(survey, row)]
    if not forward and len(survey.enabled_versions()) > 1:
        forward = [
            Advice("several versions serve: make one the only one with nacosctl promote --version VERSION")
        ]
    deploy = Advice(f"deploy the next version offline, with a new '{survey.journal.version_key}' label")
    # Going back is never the next step after a good release.
    return list(
        dict.fromkeys((repairs + forward or [deploy]) + (undo if release and not release.guessed else []))
    )


def _after_a_roll(survey: Survey, roll: Roll, rows: list[VersionRow], drift: list[Drift]) -> list[Advice]:
    go_on, go_back = ("roll", "--exec", "COMMAND"), ("rollback", "--undo-exec", "COMMAND")
    if roll.phase != "done" and roll.undo:
        return [Advice("finish the undo, unless it is running", go_back)]
    if roll.phase != "done":
        return [
            Advice("finish the roll, unless it is running", go_on),
            Advice("put the old build back", go_back),
        ]
    forward = [step for row in rows for step in _forward(survey, row)]
    return _repairs(drift) + forward or [Advice("roll out the next build", go_on)]


def _repairs(drift: list[Drift]) -> list[Advice]:
    repairs = [Advice("repair the drift", ("guard", "--once"))] if any(one.repair for one in drift) else []
    taken_out = [one.member.instance.address for one in drift if one.kind == "taken_out" and one.member]
    return repairs + [
        Advice("if it should serve", ("online", "--instance", address)) for address in taken_out[:1]
    ]


def _forward(survey: Survey, row: VersionRow) -> list[Advice]:
    name, proven = words.argument(row.version), survey.journal.is_proven
    beside_the_old = (
        row.state == "live" and not proven(row.version) and any(map(proven, survey.enabled_versions()))
    )
    if row.version and (row.state == "new" or beside_the_old):
        hold = [
            Advice(f"{name} takes calls, and no gate has passed it", ("offline", "--version", name))
        ] * bool(row.online)
        if short := newcomer.unready(survey, name, newcomer.needed(survey, name, None)):
            return [*hold, Advice(short, ("wait", "--ready", "--version", name))]
        return [Advice(f"switch all calls to {name}", ("promote", "--version", name)), *hold]
    if row.standby_left is not None:
        when = f"in {words.duration(row.standby_left)}" if row.standby_left else "now"
        wait = ["--wait"] * bool(row.standby_left)
        return [Advice(f"{name} can be retired {when}", ("retire", "--version", name, *wait))]
    if row.state != "retired":
        return []
    if survey.journal.versions[row.version].redeployed:
        return [
            Advice(f"if {name} has been deployed anew since it was retired", ("promote", "--version", name))
        ]
    return [Advice(f"power off {name}: it is retired")]
