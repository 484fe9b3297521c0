"""`retire`: the gate before an old version is powered off."""

from functools import partial

from nacosctl import clock, words
from nacosctl.confirm.safety import Safety
from nacosctl.engine.drain_watch import DrainWatch
from nacosctl.engine.lasting import renew_and_look
from nacosctl.engine.nodes import check_nodes
from nacosctl.engine.rollout import Rollout, note_safe
from nacosctl.engine.run import Run
from nacosctl.errors import Refused, TimedOut
from nacosctl.model.survey import Survey
from nacosctl.nacos.parallel import each
from nacosctl.planning.counterparts import has_version
from nacosctl.planning.expected import check_expected
from nacosctl.planning.plan import Plan
from nacosctl.planning.retire_plan import Obstacle, mark_retired, members_of, not_idle, retiring
from nacosctl.polling import Poll, wait
from nacosctl.store.claims import CLOCK_MARGIN

TIME_TO_REPORT = 3.0  # for companions that started after the switch, and have not seen its mark


class Retirement:
    def __init__(self, run: Run, survey: Survey, version: str | None) -> None:
        self.versions = retiring(survey, version)
        self.safety = Safety()
        self._asked = version
        self._watch = DrainWatch(run)
        self._offline_since: dict[str, int] = {}

    def obstacles(self, survey: Survey) -> list[Obstacle]:
        if retiring(survey, self._asked) != self.versions:
            raise Refused(f"{survey.service} has had another release meanwhile.")
        # An instance that somebody else took offline is idle for no longer than this run has seen it so.
        self._offline_since = {
            member.id: served + CLOCK_MARGIN
            if (served := survey.known(member).served)
            else self._offline_since.get(member.id, survey.now)
            for member in survey.of(*self.versions)
            if not member.instance.enabled
        }
        self.safety = self._watch.hear(survey, members_of(survey, self.versions))
        unsafe = [*self.safety.missing, self.safety.objection] if self.safety.drains else []
        return [*map(Obstacle, filter(None, unsafe)), *not_idle(survey, self.versions, self._offline_since)]

    def plan(self, survey: Survey) -> Plan:
        if found := self.obstacles(survey):
            raise Refused(_not_yet(found))
        plan = mark_retired(survey, self.versions)
        note_safe(plan.journal, self.safety)
        return plan


def retire(rollout: Rollout, version: str | None, block: bool) -> None:
    surveys = _those_that_retire(rollout, version)
    for run, survey in surveys.items():
        check_expected(survey, run.options.expect_live)
    retirements = {run: Retirement(run, survey, version) for run, survey in surveys.items()}

    def look() -> Poll[list[Obstacle]]:
        surveys.update({run: run.survey() for run in retirements})
        found = [obstacle for run, one in retirements.items() for obstacle in one.obstacles(surveys[run])]
        if found and block:
            rollout.progress.waiting(f"Waiting: {_news(found)[0]}", left=_longest(found) or None)
        return Poll(found, not found, pause=min(max(_longest(found), 0.5), 10))

    each(renew_and_look, retirements)
    found = look().state
    waits = bool(found)
    if found and block and not (last := wait(look, rollout.deadline + _longest(found))).done:
        raise TimedOut(_not_yet(last.state))
    if found and not block:
        reports_are_due = not _longest(found) and any(one.safety.missing for one in retirements.values())
        if found := wait(look, clock.monotonic() + TIME_TO_REPORT).state if reports_are_due else found:
            raise Refused(_not_yet(found), "To wait for that, add --wait.")
    each(renew_and_look, retirements if waits else ())
    check_nodes(rollout.nacos, [] if rollout.options.dry_run else [run.service for run in retirements])
    for run, retirement in retirements.items():
        run.rehearse(surveys[run], [partial(mark_retired, versions=retirement.versions)])
        if not rollout.options.dry_run:
            run.apply(retirement.plan)
            run.close("done")
        run.confirmation.safety = retirement.safety
    rollout.has_answer = True
    names = words.labels(name for one in retirements.values() for name in one.versions)
    rollout.headline = f"{names} is retired: power it off."


def _those_that_retire(rollout: Rollout, version: str | None) -> dict[Run, Survey]:
    """A registration that the old version lacks has no part, nor has one that the release dropped by force."""
    surveys = rollout.survey()
    found: dict[Run, Survey] = {}
    for unit in rollout.units:
        serving = [run for run in unit if surveys[run].enabled_versions()] or unit
        released = [surveys[run].journal.release for run in serving]
        old = [version] if version is not None else [name for one in released if one for name in one.replaces]
        having = [run for run in serving if any(has_version(surveys[run], name) for name in old)]
        recorded = [run for run in serving if set(old) & surveys[run].journal.versions.keys()]
        found |= {run: surveys[run] for run in dict.fromkeys(having + recorded) or unit[:1]}
    return found


def _longest(obstacles: list[Obstacle]) -> float:
    return max((obstacle.left or 0 for obstacle in obstacles), default=0)


def _news(obstacles: list[Obstacle]) -> list[str]:
    """The longest wait first. What ends before it does is no news."""
    longest = _longest(obstacles)
    return [one.text for one in obstacles if one.left == longest] + [
        one.text for one in obstacles if not one.left
    ]


def _not_yet(obstacles: list[Obstacle]) -> str:
    return f"Do not power it off yet: {words.listed(_news(obstacles), 4)}."
