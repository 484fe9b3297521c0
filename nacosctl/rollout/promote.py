"""`promote`: the release flow."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from nacosctl import words
from nacosctl.confirm.audience import LAG_1X
from nacosctl.confirm.wait import Look, wait
from nacosctl.errors import (
    Locked,
    Refused,
    Superseded,
)
from nacosctl.rollout import auto_rollback, missing, promote_plan, shares
from nacosctl.rollout.gatekeeper import GateFailed, Gatekeeper
from nacosctl.rollout.gates import ErrorRateGate, Gate
from nacosctl.rollout.journal import Journal
from nacosctl.rollout.plan import Planner
from nacosctl.rollout.promote_plan import ALL, BOTH, Goal
from nacosctl.rollout.readiness import wait_until_ready
from nacosctl.rollout.releases import Terms
from nacosctl.rollout.rollout import Rollout
from nacosctl.rollout.run import Run
from nacosctl.rollout.survey import Survey

DATA_PATIENCE = LAG_1X + 15  # after the bake: a stock consumer needs its lag to send the first call


@dataclass(frozen=True)
class Request:
    version: str | None
    terms: Terms
    min_instances: int | None = None
    steps: Sequence[int] = ()
    bake: float = 0
    until: int = ALL
    gates: Sequence[Gate] = ()


@dataclass(frozen=True)
class Track:
    """One service's way through the release."""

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


def promote(rollout: Rollout, request: Request) -> None:
    tracks = _prepare(rollout, request)
    if not rollout.options.dry_run:
        unfinished = [track for track in tracks.values() if track.reached != ALL]
        try:
            for track in unfinished:
                track.gatekeeper.check(track.steps[0], has_traffic=False, deciding=True)
            for track in unfinished if len(tracks) > 1 else ():
                track.run.apply(partial(promote_plan.declare, goal=track.goal))
            for unit in rollout.units:
                _release(rollout, request, [tracks[run] for run in unit])
            rollout.confirm(rollout.runs, watch=partial(_check_health, unfinished))
        except Superseded:
            raise
        except (Refused, Locked) as failure:
            raise auto_rollback.undo(rollout, {t.run: t.goal for t in unfinished}, failure) from None
    rollout.headline = " ".join(dict.fromkeys(_headline(track) for track in tracks.values()))


def _prepare(rollout: Rollout, request: Request) -> dict[Run, Track]:
    surveys = rollout.survey()
    pipeline = request.terms.pipeline
    versions = {
        run: request.version or promote_plan.newcomer(survey, pipeline) for run, survey in surveys.items()
    }
    for run, survey in surveys.items():
        if not survey.of(versions[run]):
            raise missing.no_version(survey, versions[run])
    if short := wait_until_ready(rollout, versions, request.min_instances):
        raise Refused(f"{short}.", "Wait for the deployment, or accept fewer with --min-instances N.")
    # A slow deployment must not use up the time that the switch needs.
    rollout.deadline = time.monotonic() + rollout.options.timeout
    tracks = {run: _track(rollout, request, run, versions[run]) for run in rollout.runs}
    for unit in rollout.units:
        if len({tuple(tracks[run].steps) for run in unit}) > 1:  # an earlier run ended between two of them
            longest = max((tracks[run].steps for run in unit), key=len)
            tracks |= {run: replace(tracks[run], steps=longest) for run in unit if tracks[run].reached != ALL}
    surveys = {run: run.seen for run in rollout.runs if run.seen}
    rollout.rehearse(
        surveys, lambda run: [half for step in tracks[run].steps for half in tracks[run].halves(step)]
    )
    return tracks


def _track(rollout: Rollout, request: Request, run: Run, version: str) -> Track:
    survey = run.seen
    assert survey
    steps = _steps(survey, version, request)
    by_weight = False
    if set(steps) - {BOTH, ALL}:
        by_weight = all(consumer.honours_weights for consumer in rollout.consumers(run, survey, []))
    silent = [member.instance.address for member in survey.ready(version) if not member.reports]
    if silent and steps != [ALL] and any(isinstance(gate, ErrorRateGate) for gate in request.gates):
        raise Refused(f"--max-error-rate needs the companion, and these have none: {words.listed(silent)}.")
    needed = promote_plan.needed(survey, version, request.min_instances)
    reached = promote_plan.reached(survey, version)
    gatekeeper = Gatekeeper(run, version, needed, request.gates)
    return Track(run, Goal(version, request.terms, by_weight), steps, gatekeeper, reached)


def _steps(survey: Survey, version: str, request: Request) -> list[int]:
    """Those that are left. A release never goes backwards."""
    reached = promote_plan.reached(survey, version)
    others = [name for name in survey.enabled_versions() if name != version]
    if reached == ALL or (request.until == ALL and not survey.serving(*others)):
        return [ALL]
    ahead = sorted({step for step in (*request.steps, request.until) if reached < step <= request.until})
    release = survey.journal.releasing(version)
    resumed = bool(release and survey.journal.state(version) == "canary")
    observes = bool(request.bake) or any(gate.needs_traffic for gate in request.gates)
    # The step that an earlier run reached is taken again, to finish its bake and to check its gates.
    return [reached, *ahead] if resumed or (observes and ahead == [ALL]) else ahead


def _release(rollout: Rollout, request: Request, unit: list[Track]) -> None:
    for step in sorted({step for track in unit for step in track.steps}):
        tracks = [track for track in unit if step in track.steps]
        runs = [track.run for track in tracks]
        for track in tracks:
            track.run.apply(track.halves(step)[0])
        rollout.hear_from_reporters(runs, watch=partial(_watch, tracks, step))
        _check_health(tracks, deciding=True)
        for track in tracks:
            track.run.apply(track.halves(step)[1])
        if step != ALL:
            for track in tracks:
                rollout.progress.step(f"{track.run.service}: {_headline(track)}")
            _bake(rollout, request, tracks, step)


def _bake(rollout: Rollout, request: Request, tracks: list[Track], step: int) -> None:
    runs = [track.run for track in tracks]
    baked = min(run.seen.journal.release.baked for run in runs if run.seen and run.seen.journal.release)
    seconds = max(request.bake - baked, 0)
    end = time.monotonic() + seconds
    rollout.deadline += seconds  # --timeout is for waits that may never end

    def look() -> Look[list[str]]:
        left = end - time.monotonic()
        rollout.hear(runs, "Baking" if left > 0 else "Checking the gates", max(left, 0) or None)
        undecided = [
            text for track in tracks for text in track.gatekeeper.check(step, True, deciding=left <= 0)
        ]
        return Look(undecided, left <= 0 and not undecided, pause=1 if left <= 0 else min(0.3, left))

    last = wait(look, min(end + DATA_PATIENCE, max(rollout.deadline, end)))
    if not last.done:
        raise GateFailed("\n".join(last.state))
    for run in runs if seconds else ():
        run.finish("started", partial(_note_baked, seconds=math.ceil(request.bake)))


def _note_baked(journal: Journal, seconds: int) -> None:
    assert journal.release
    journal.release = replace(journal.release, baked=seconds)


def _watch(tracks: list[Track], step: int) -> None:
    for track in tracks:
        if step == ALL:
            _check_health([track])
        else:
            track.gatekeeper.check(step, has_traffic=True, deciding=False)


def _check_health(tracks: list[Track], deciding: bool = False) -> None:
    for track in tracks:
        if track.reached != ALL:
            track.gatekeeper.check_health(deciding)


def _headline(track: Track) -> str:
    run, version = track.run, track.goal.version
    survey = run.seen if run.plan else run.rehearsed[-1].result()
    assert survey
    release = survey.journal.releasing(version)
    if release and release.phase == "open":
        weigh = (lambda i: i.weight) if track.goal.by_weight and release.share != BOTH else (lambda i: 1)
        new = sum(weigh(member.instance) for member in survey.serving(version))
        rest = sum(weigh(i) for i in survey.instances if i.serving) - new
        how = "by weight" if track.goal.by_weight and release.share != BOTH else "by instances"
        return f"{version} serves {shares.share(new, rest):.0f}% of the calls, {how}."
    standby = [
        name for name in (release.replaces if release else ()) if survey.journal.state(name) == "standby"
    ]
    return f"{version} serves all calls" + (
        f"; {words.labels(standby)} is offline, on standby." if standby else "."
    )
