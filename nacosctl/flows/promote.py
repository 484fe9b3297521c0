"""`promote`: the release flow."""

import math
from dataclasses import replace
from functools import partial

from nacosctl import clock
from nacosctl.confirm.consumers import LAG_1X
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Locked, Refused, Superseded
from nacosctl.flows import auto_rollback
from nacosctl.flows.readiness import wait_until_ready
from nacosctl.flows.track import Request, Track, track_of
from nacosctl.gates.gatekeeper import GateFailed
from nacosctl.model.journal import Journal
from nacosctl.planning import missing, newcomer, promote_plan
from nacosctl.planning.promote_plan import ALL
from nacosctl.polling import Poll, wait

DATA_PATIENCE = LAG_1X + 15  # after the bake: a stock consumer needs its lag to send the first call


def promote(rollout: Rollout, request: Request) -> None:
    tracks = _prepare(rollout, request)
    if not rollout.options.dry_run:
        unfinished = [track for track in tracks.values() if track.unfinished]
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
    rollout.headline = " ".join(dict.fromkeys(track.headline() for track in tracks.values()))


def _prepare(rollout: Rollout, request: Request) -> dict[Run, Track]:
    surveys = rollout.survey()
    pipeline = request.settings.pipeline
    versions = {run: request.version or newcomer.find(survey, pipeline) for run, survey in surveys.items()}
    for run, survey in surveys.items():
        if not survey.of(versions[run]):
            raise missing.no_version(survey, versions[run])
    if short := wait_until_ready(rollout, versions, request.min_instances):
        raise Refused(f"{short}.", "Wait for the deployment, or accept fewer with --min-instances N.")
    # A slow deployment must not use up the time that the switch needs.
    rollout.deadline = clock.monotonic() + rollout.options.timeout
    tracks = {run: track_of(rollout, request, run, versions[run]) for run in rollout.runs}
    for unit in rollout.units:
        if len({tuple(tracks[run].steps) for run in unit}) > 1:  # an earlier run ended between two of them
            longest = max((tracks[run].steps for run in unit), key=len)
            tracks |= {run: replace(tracks[run], steps=longest) for run in unit if tracks[run].unfinished}
    surveys = {run: run.seen for run in rollout.runs if run.seen}
    rollout.rehearse(
        surveys, lambda run: [half for step in tracks[run].steps for half in tracks[run].halves(step)]
    )
    return tracks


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
                rollout.progress.step(f"{track.run.service}: {track.headline()}")
            _bake(rollout, request, tracks, step)


def _bake(rollout: Rollout, request: Request, tracks: list[Track], step: int) -> None:
    runs = [track.run for track in tracks]
    baked = min(run.seen.journal.release.baked for run in runs if run.seen and run.seen.journal.release)
    seconds = max(request.bake - baked, 0)
    end = clock.monotonic() + seconds
    rollout.deadline += seconds  # --timeout is for waits that may never end

    def look() -> Poll[list[str]]:
        left = end - clock.monotonic()
        rollout.hear(runs, "Baking" if left > 0 else "Checking the gates", max(left, 0) or None)
        undecided = [
            text for track in tracks for text in track.gatekeeper.check(step, True, deciding=left <= 0)
        ]
        return Poll(undecided, left <= 0 and not undecided, pause=1 if left <= 0 else min(0.3, left))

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
            track.check_health()
        else:
            track.gatekeeper.check(step, has_traffic=True, deciding=False)


def _check_health(tracks: list[Track], deciding: bool = False) -> None:
    for track in tracks:
        track.check_health(deciding)
