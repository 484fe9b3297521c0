"""One service's way through a release: its steps, its gates, and how far it has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Gate
from nacosctl.gates.gatekeeper import Gatekeeper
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


@dataclass(frozen=True)
class Track:
    run: Run
    goal: Goal
    steps: list[int]
    gatekeeper: Gatekeeper
    reached: int  # the share that it has from an earlier run

    def halves(self, step: int) -> list[Planner]:
        return [
            partial(half, goal=self.goal, step=step)
            for half in (promote_plan.bring_online, promote_plan.take_offline)
        ]

    @property
    def unfinished(self) -> bool:
        return self.reached != ALL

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


def track_of(rollout: Rollout, request: Request, run: Run, version: str) -> Track:
    survey = run.seen
    assert survey
    reached = promote_plan.reached(survey, version)
    steps = _steps(survey, version, request, reached)
    by_weight = False
    if set(steps) - {BOTH, ALL}:
        by_weight = all(consumer.honours_weights for consumer in rollout.consumers(run, survey, []))
    silent = [member.instance.address for member in survey.ready(version) if not member.reports]
    if silent and steps != [ALL] and any(isinstance(gate, ErrorRateGate) for gate in request.gates):
        raise Refused(f"--max-error-rate needs the companion, and these have none: {words.listed(silent)}.")
    needed = newcomer.needed(survey, version, request.min_instances)
    gatekeeper = Gatekeeper(run, version, needed, request.gates)
    return Track(run, Goal(version, request.settings, by_weight), steps, gatekeeper, reached)


def _steps(survey: Survey, version: str, request: Request, reached: int) -> list[int]:
    """Those that are left. A release never goes backwards."""
    others = [name for name in survey.enabled_versions() if name != version]
    if reached == ALL or (request.until == ALL and not survey.serving(*others)):
        return [ALL]
    ahead = sorted({step for step in (*request.steps, request.until) if reached < step <= request.until})
    release = survey.journal.releasing(version)
    resumed = bool(release and survey.journal.state(version) == "canary")
    observes = bool(request.bake) or any(gate.needs_traffic for gate in request.gates)
    # The step that an earlier run reached is taken again, to finish its bake and to check its gates.
    return [reached, *ahead] if resumed or (observes and ahead == [ALL]) else ahead
