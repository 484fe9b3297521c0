"""`retire`: the gate before an old version is powered off."""

from dataclasses import dataclass

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import Refused, TimedOut
from nacosctl.model.survey import Survey
from nacosctl.planning import missing
from nacosctl.planning.expected import check_expected
from nacosctl.planning.plan import Plan
from nacosctl.polling import Poll, wait
from nacosctl.store.claims import CLOCK_MARGIN

IDLE = 60


@dataclass(frozen=True)
class Obstacle:
    text: str
    left: float | None = None  # None: it does not end by itself at a known time


class Retirement:
    def __init__(self, survey: Survey, version: str | None) -> None:
        self.versions = retiring(survey, version)
        self._asked = version
        # An instance that somebody else took offline is idle for no longer than this run has seen it so.
        self._first_seen: dict[str, int] = {}

    def obstacles(self, survey: Survey) -> list[Obstacle]:
        if retiring(survey, self._asked) != self.versions:
            raise Refused(f"{survey.service} has had another release meanwhile.")
        offline = [member.id for member in survey.of(*self.versions) if not member.instance.enabled]
        self._first_seen = {name: self._first_seen.get(name, survey.now) for name in offline}
        return [found for name in self.versions for found in in_the_way(survey, name, self._first_seen)]

    def plan(self, survey: Survey) -> Plan:
        if found := self.obstacles(survey):
            raise Refused(_not_yet(found))
        return _mark_retired(survey, self.versions)


def retire(rollout: Rollout, version: str | None, block: bool) -> None:
    surveys = rollout.survey()
    for survey in surveys.values():
        check_expected(survey, rollout.options.expect_live)
    retirements = {run: Retirement(survey, version) for run, survey in surveys.items()}
    found = [obstacle for run, one in retirements.items() for obstacle in one.obstacles(surveys[run])]
    if found and not block:
        raise Refused(_not_yet(found), "To wait for that, add --wait.")

    def look() -> Poll[list[Obstacle]]:
        surveys.update({run: run.survey() for run in retirements})
        found = [obstacle for run, one in retirements.items() for obstacle in one.obstacles(surveys[run])]
        if found:
            rollout.progress.waiting(f"Waiting: {found[0].text}", left=_longest(found) or None)
        return Poll(found, not found, pause=min(max(_longest(found), 0.5), 10))

    if found and not (last := wait(look, rollout.deadline + _longest(found))).done:
        raise TimedOut(_not_yet(last.state))
    for run, retirement in retirements.items():
        run.rehearse(surveys[run], [retirement.plan])
        if not rollout.options.dry_run:
            run.apply(retirement.plan)
            run.close("done")
    names = words.labels(name for one in retirements.values() for name in one.versions)
    rollout.headline = f"{names} is retired: power it off."


def _longest(obstacles: list[Obstacle]) -> float:
    return max((obstacle.left or 0 for obstacle in obstacles), default=0)


def _not_yet(obstacles: list[Obstacle]) -> str:
    # What ends before the longest wait does is no news.
    shown = [obstacle.text for obstacle in obstacles if obstacle.left in (None, _longest(obstacles))]
    return f"Do not power it off yet: {words.listed(shown, 4)}."


def retiring(survey: Survey, version: str | None) -> list[str]:
    journal, release = survey.journal, survey.journal.release
    if version is None:
        # After a rollback, the pipeline's "old version" is the one that serves.
        if release and release.undone:
            raise Refused(
                f"The release of {release.version} was rolled back, so {words.labels(release.replaces)} must keep running.",
                "To retire the rejected version:",
                ["retire", "--version", release.version],
            )
        if not release or not release.replaces or release.guessed:
            raise Refused(
                f"{survey.service} has no version on standby.",
                f"Versions: {missing.version_summary(survey)}.",
            )
    elif not survey.of(version) and version not in journal.versions:
        raise missing.no_version(survey, version)
    chosen = release.replaces if version is None and release else [version or ""]
    for name in chosen:
        if journal.is_on(name):
            raise Refused(
                f"{words.label(name)} is {journal.state(name)} in {survey.service}.", "See:", ["status"]
            )
    return chosen


def in_the_way(survey: Survey, version: str, first_seen: dict[str, int]) -> list[Obstacle]:
    found = []
    entry, name = survey.journal.versions.get(version), words.label(version)
    if entry and entry.standby_until > survey.now:
        left = entry.standby_until - survey.now
        found.append(Obstacle(f"{name} is on standby until {words.moment(entry.standby_until)}", left))
    if not any(instance.serving for instance in survey.instances) and survey.of(version):
        found.append(Obstacle("no other version serves"))
    for member in survey.of(version):
        address, served = member.instance.address, survey.known(member).served
        since = served + CLOCK_MARGIN if served else first_seen.get(member.id, survey.now)
        if member.instance.enabled:
            found.append(Obstacle(f"{address} is online"))
        elif busy := [r for r in member.reports.values() if not r.idle]:
            doing = words.listed(busy[0].busy + [f"calls from {caller}" for caller in busy[0].calling], 3)
            found.append(
                Obstacle(
                    f"{address} has not been idle for a minute" + (f" ({doing})" if doing != "none" else "")
                )
            )
        elif not member.reports and since + IDLE > survey.now:
            found.append(Obstacle(f"{address} has not been offline for a minute", since + IDLE - survey.now))
    return found


def _mark_retired(survey: Survey, versions: list[str]) -> Plan:
    plan = Plan(survey)
    for version in versions:
        if plan.journal.state(version) == "standby":
            plan.journal.set_state(version, "retired", survey.now)
    if unheard := [member.instance.address for member in survey.of(*versions) if not member.reports]:
        plan.notes.append(
            f"No evidence of idleness from {words.listed(unheard)}: with no companion, listeners and jobs still run."
        )
    return plan
