"""One service's way through a release: its steps, its gates, and how far it has come."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.gates.companions import require_companions
from nacosctl.gates.gate import Gate
from nacosctl.gates.gatekeeper import Gatekeeper
from nacosctl.gates.placing import gates_of
from nacosctl.model.survey import Survey
from nacosctl.planning import newcomer, promote_plan
from nacosctl.planning.plan import Planner
from nacosctl.planning.promote_plan import ALL, BOTH, Goal
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.versions import row_of


@dataclass(frozen=True)
class Request:
    version: str | None
    settings: ReleaseSettings
    min_instances: int | None = None
    steps: Sequence[int] = ()
    bake: float = 0
    until: int = ALL
    gates: Sequence[Gate] = ()
    smoke_test: str | None = None

    @property
    def traffic_gates(self) -> list[str]:
        return [gate.name for gate in self.gates if gate.needs_traffic]

    @property
    def observes(self) -> bool:
        return bool(self.bake or self.traffic_gates)


@dataclass(frozen=True)
class Promotion:
    run: Run
    goal: Goal
    steps: list[int]
    gatekeeper: Gatekeeper
    reached: int  # the share that it has from an earlier run
    unfinished: bool  # its gates still count, and a failure rolls it back

    def putting_online(self, step: int) -> Planner:
        return partial(promote_plan.bring_online, goal=self.goal, step=step)

    def taking_offline(self, step: int) -> Planner:
        return partial(promote_plan.take_offline, goal=self.goal, step=step)

    def planners(self) -> list[Planner]:
        return [half(step) for step in self.steps for half in (self.putting_online, self.taking_offline)]

    def check_health(self, deciding: bool = False) -> None:
        if self.unfinished:
            self.gatekeeper.check_health(deciding)

    def headline(self) -> str:
        version = self.goal.version
        survey = self.run.seen if self.run.plan else self.run.rehearsed[-1].result()
        assert survey
        release = survey.journal.releasing(version)
        if release and release.phase == "open":
            row = row_of(survey, version)
            by_weight = self.goal.by_weight and release.share != BOTH
            share, how = (row.weighted_share, "by weight") if by_weight else (row.share, "by instances")
            return f"{version} serves {share:.0f}% of the calls, {how}."
        replaced = release.replaces if release else []
        standby = [name for name in replaced if survey.journal.state(name) == "standby"]
        return f"{version} serves all calls" + (
            f"; {words.labels(standby)} is offline, on standby." if standby else "."
        )


def promotion_of(rollout: Rollout, request: Request, run: Run, version: str) -> Promotion:
    survey = run.seen
    assert survey
    unit = [other.seen for other in rollout.unit_of(run) if other.seen and other.seen.of(version)]
    request = replace(request, gates=gates_of(survey, unit, rollout.found.named, request.gates))
    reached, release = promote_plan.reached(survey, version), survey.journal.releasing(version)
    unfinished = reached != ALL or bool(release and release.phase != "done")
    steps = _steps_left(survey, version, request, reached)
    if steps == [ALL] and unfinished:
        _refuse_to_skip_gates(rollout, request, survey, version)
    consumers = rollout.consumers(run, survey, []) if set(steps) - {BOTH, ALL} else []
    ignore_weights = tuple(str(consumer) for consumer in consumers if not consumer.honours_weights)
    if steps != [ALL]:
        replaced = [name for name in survey.enabled_versions() if name != version]
        require_companions(request.gates, survey.ready(version), survey.serving(*replaced))
    goal = Goal(version, request.settings, bool(consumers) and not ignore_weights, ignore_weights)
    needed = newcomer.needed(survey, version, request.min_instances)
    return Promotion(run, goal, steps, Gatekeeper(run, version, needed, request.gates), reached, unfinished)


def _steps_left(survey: Survey, version: str, request: Request, reached: int) -> list[int]:
    """A release never goes backwards."""
    others = [name for name in survey.enabled_versions() if name != version]
    if reached == ALL or (request.until == ALL and not survey.serving(*others)):
        return [ALL]
    ahead = sorted({step for step in (*request.steps, request.until) if reached < step <= request.until})
    release = survey.journal.releasing(version)
    resumed = bool(release and survey.journal.state(version) == "canary")
    # The step that an earlier run reached is taken again, to finish its bake and to check its gates.
    return [reached, *ahead] if resumed or (request.observes and ahead == [ALL]) else ahead


def _refuse_to_skip_gates(rollout: Rollout, request: Request, survey: Survey, version: str) -> None:
    """No step is left at which a gate could judge real calls."""
    release = survey.journal.releasing(version)
    passed = release.judged if release and release.share == ALL else []
    if not (skipped := [name for name in request.traffic_gates if name not in passed]):
        return
    is_last_step = bool(release and release.share == ALL)
    why = f"{version} is past its steps" if is_last_step else f"no other version of {survey.service} serves"
    is_first_release = survey.by_version.keys() == {version} and survey.journal.versions.keys() <= {version}
    if not (is_first_release or rollout.options.force):
        raise Refused(
            f"{words.listed(skipped)} cannot be checked, since {why}.", "To go on without that, pass --force."
        )
    rollout.notes.append(f"{words.listed(skipped)} was not checked, since {why}.")
