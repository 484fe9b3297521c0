"""`promote`: the release flow."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nacosctl.engine.lasting import wait_out_expiry
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Locked, Refused, Superseded
from nacosctl.flows import auto_rollback
from nacosctl.flows.attempt import Attempt
from nacosctl.flows.bake import bake, watch_gates
from nacosctl.flows.promotion import Promotion, Request, promotion_of
from nacosctl.flows.readiness import wait_until_ready
from nacosctl.flows.warm_up import note_who_cannot_ramp, wait_until_warm
from nacosctl.gates.work import wait_until_work_has_started
from nacosctl.planning import missing, newcomer, promote_plan, roll_plan
from nacosctl.planning.promote_plan import ALL


def promote(rollout: Rollout, request: Request) -> None:
    with Attempt(rollout, request.version) as attempt:
        promotions = _prepare(rollout, request, attempt)
        if not rollout.options.dry_run:
            _release(rollout, request, promotions)
    rollout.headline = " ".join(dict.fromkeys(one.headline() for one in promotions.values()))


def _release(rollout: Rollout, request: Request, promotions: dict[Run, Promotion]) -> None:
    unfinished = [one for one in promotions.values() if one.unfinished]
    is_split = False  # some services have the new version, and others do not
    try:
        # A version that serves already is checked too, and is left serving if it fails.
        for one in promotions.values() if request.gates else unfinished:
            one.gatekeeper.check(one.steps[0], has_traffic=False, deciding=True)
        for one in unfinished if len(promotions) > 1 else ():
            one.run.apply(partial(promote_plan.declare, goal=one.goal))
        for unit in rollout.units:
            _take_steps(rollout, request, [promotions[run] for run in unit])
            is_split = unit is not rollout.units[-1]
        rollout.wait_until_safe_to_stop(rollout.runs, watch=partial(_check_health, unfinished))
    except (Refused, Locked) as failure:
        # Losing the race for the lease says nothing against the release.
        if isinstance(failure, Superseded) or (isinstance(failure, Locked) and not is_split):
            raise
        raise auto_rollback.undo(rollout, {one.run: one.goal for one in unfinished}, failure) from None


def _take_steps(rollout: Rollout, request: Request, unit: Sequence[Promotion]) -> None:
    for step in sorted({step for one in unit for step in one.steps}):
        together = [one for one in unit if step in one.steps]
        runs = [one.run for one in together]
        _put_online(together, step)
        rollout.hear_from_reporters(runs, watch=partial(watch_gates, together, step))
        if step == ALL:
            _wait_for_work(rollout, together)
        wait_until_warm(rollout, runs, watch=partial(watch_gates, together, step))
        _check_health(together, deciding=True)
        _take_offline(together, step)
        if step != ALL:
            bake(rollout, request, together, step)


def _put_online(promotions: Sequence[Promotion], step: int) -> None:
    for one in promotions:
        one.run.apply(one.putting_online(step))


def _take_offline(promotions: Sequence[Promotion], step: int) -> None:
    for one in promotions:
        one.run.apply(one.taking_offline(step))


def _wait_for_work(rollout: Rollout, promotions: Sequence[Promotion]) -> None:
    versions = {one.run: one.goal.version for one in promotions if one.unfinished}
    wait_until_work_has_started(
        rollout, lambda run: run.seen.serving(versions[run]) if run.seen else (), list(versions)
    )


def _check_health(promotions: Sequence[Promotion], deciding: bool = False) -> None:
    for one in promotions:
        one.check_health(deciding)


def _prepare(rollout: Rollout, request: Request, attempt: Attempt) -> dict[Run, Promotion]:
    surveys = rollout.survey()
    pipeline, waits = request.settings.pipeline, not rollout.options.policy.no_wait
    versions = attempt.versions
    for run, survey in surveys.items():
        if not rollout.options.force:
            roll_plan.refuse_during_a_roll(survey)
        versions[run] = request.version or newcomer.find(survey, pipeline, waits)
        if not survey.of(versions[run]):
            raise missing.no_version(survey, versions[run])
        newcomer.refuse_a_reused_label(survey, versions[run], pipeline, rollout.options.expect_live)
    if request.gates:
        attempt.record()
    if short := wait_until_ready(rollout, versions, request.min_instances, before_waiting=attempt.record):
        raise Refused(f"{short}.", "Wait for the deployment, or accept fewer with --min-instances N.")
    wait_out_expiry(rollout, versions)
    rollout.give_time()  # a slow deployment must not use up the time that the switch needs
    promotions = {run: promotion_of(rollout, request, run, versions[run]) for run in rollout.runs}
    for unit in rollout.units:
        if (
            len({tuple(promotions[run].steps) for run in unit}) > 1
        ):  # an earlier run ended between two of them
            longest = max((promotions[run].steps for run in unit), key=len)
            behind = [run for run in unit if promotions[run].reached != ALL]
            promotions |= {run: replace(promotions[run], steps=longest) for run in behind}
    rollout.rehearse(
        {run: run.seen for run in rollout.runs if run.seen}, lambda run: promotions[run].planners()
    )
    note_who_cannot_ramp(rollout)
    return promotions
