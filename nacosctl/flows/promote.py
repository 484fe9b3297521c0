"""`promote`: the release flow."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nacosctl.engine.lasting import wait_out_expiry
from nacosctl.engine.previews import previewable
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import Locked, Refused, Superseded
from nacosctl.flows import auto_rollback, changed_registrations
from nacosctl.flows.attempt import Attempt
from nacosctl.flows.bake import bake, watch_gates
from nacosctl.flows.promotion import Promotion, Request, promotion_of
from nacosctl.flows.readiness import wait_until_all_ready
from nacosctl.flows.warm_up import note_who_cannot_ramp, wait_until_warm
from nacosctl.gates.preview import check_preview
from nacosctl.gates.work import wait_until_work_has_started
from nacosctl.nacos.parallel import each
from nacosctl.planning import missing, newcomer, promote_plan, roll_plan
from nacosctl.planning.promote_plan import ALL


def promote(rollout: Rollout, request: Request) -> None:
    with Attempt(rollout, request.version) as attempt:
        promotions = _prepare(rollout, request, attempt)
        if not rollout.options.dry_run:
            _release(rollout, request, promotions)
    firsts = [next(promotions[run] for run in unit if run in promotions) for unit in rollout.units]
    rollout.headline = " ".join(dict.fromkeys(one.headline() for one in firsts))


def _release(rollout: Rollout, request: Request, promotions: dict[Run, Promotion]) -> None:
    unfinished = [one for one in promotions.values() if one.unfinished]
    is_split = False  # some services have the new version, and others do not
    try:
        # A version that serves already is checked too, and is left serving if it fails.
        for one in promotions.values() if request.gates else unfinished:
            one.gatekeeper.check(one.steps[0], has_traffic=False, deciding=True)
        if request.smoke_test:
            versions = {run: one.goal.version for run, one in promotions.items()}
            check_preview(rollout, versions, request.smoke_test)
        if len(promotions) > 1:
            each(lambda one: one.run.apply(partial(promote_plan.declare, goal=one.goal)), unfinished)
        for unit in rollout.units:
            _take_steps(rollout, request, [promotions[run] for run in unit if run in promotions])
            for run in unit:
                if run not in promotions and run.rehearsed:
                    run.apply(partial(promote_plan.drop, settings=request.settings))
            is_split = unit is not rollout.units[-1]
        switched = [run for run in rollout.runs if run.plan]
        rollout.wait_until_safe_to_stop(switched, watch=partial(_check_health, unfinished))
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
    each(lambda one: one.run.apply(one.putting_online(step)), promotions)


def _take_offline(promotions: Sequence[Promotion], step: int) -> None:
    each(lambda one: one.run.apply(one.taking_offline(step)), promotions)


def _wait_for_work(rollout: Rollout, promotions: Sequence[Promotion]) -> None:
    versions = {one.run: one.goal.version for one in promotions if one.unfinished}
    wait_until_work_has_started(
        rollout, lambda run: run.seen.serving(versions[run]) if run.seen else (), list(versions)
    )


def _check_health(promotions: Sequence[Promotion], deciding: bool = False) -> None:
    for one in promotions:
        one.check_health(deciding)


def _choose_versions(rollout: Rollout, request: Request, versions: dict[Run, str]) -> None:
    surveys = rollout.survey()
    pipeline, waits = request.settings.pipeline, not rollout.options.policy.no_wait
    for unit in rollout.units:
        for run in unit if not rollout.options.force else ():
            roll_plan.refuse_during_a_roll(surveys[run])
        version = request.version or newcomer.find(surveys[unit[0]], pipeline, waits)
        versions |= dict.fromkeys(unit, version)
        if not any(surveys[run].of(version) for run in unit):
            raise missing.no_version(surveys[unit[0]], version)
        for run in unit:
            newcomer.refuse_a_reused_label(surveys[run], version, pipeline, rollout.options.expect_live)


def _prepare(rollout: Rollout, request: Request, attempt: Attempt) -> dict[Run, Promotion]:
    def version_of(run: Run) -> str:
        return attempt.versions.setdefault(run, attempt.versions[rollout.unit_of(run)[0]])

    _choose_versions(rollout, request, attempt.versions)
    if request.gates or request.smoke_test:
        attempt.record()
    if short := wait_until_all_ready(
        rollout, version_of, request.min_instances, attempt.record, must_exist=True
    ):
        raise Refused(f"{short}.", "Wait for the deployment, or accept fewer with --min-instances N.")
    everywhere = {run: version_of(run) for run in rollout.runs}
    changed_registrations.refuse_to_drop(rollout, everywhere)
    versions = changed_registrations.having(rollout, everywhere)
    wait_out_expiry(rollout, versions)
    rollout.give_time()  # a slow deployment must not use up the time that the switch needs
    promotions: dict[Run, Promotion] = {}
    for unit in rollout.units:
        promotions |= _in_step(rollout, request, {run: versions[run] for run in unit if run in versions})
    dropped = [run for run in rollout.runs if run not in versions and request.until == ALL]
    drop = [partial(promote_plan.drop, settings=request.settings)]
    rollout.rehearse(
        {run: run.seen for run in (*promotions, *dropped) if run.seen},
        lambda run: promotions[run].planners() if run in promotions else drop,
    )
    note_who_cannot_ramp(rollout)
    if request.smoke_test:
        previewable(rollout, versions)
    return promotions


def _in_step(rollout: Rollout, request: Request, versions: dict[Run, str]) -> dict[Run, Promotion]:
    """The registrations of one program take the same steps. One that only the new version has takes the last."""
    added = [run for run, version in versions.items() if run.seen and run.seen.by_version.keys() == {version}]
    added = added if len(added) < len(versions) else []
    found = {run: promotion_of(rollout, request, run, versions[run]) for run in versions if run not in added}
    longest = max((one.steps for one in found.values()), key=len)  # an earlier run may have ended between two
    found = {run: one if one.reached == ALL else replace(one, steps=longest) for run, one in found.items()}
    if ALL in longest:
        gates = [gate for gate in request.gates if not gate.needs_traffic]
        last = replace(request, steps=(), until=ALL, bake=0, gates=gates)
        found |= {run: promotion_of(rollout, last, run, versions[run]) for run in added}
    return found
