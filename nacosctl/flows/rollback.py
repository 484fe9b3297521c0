"""`rollback`: bring the old version back, then take the bad one out, last service first."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.flows.roll.going_back import go_back, roll_to_undo
from nacosctl.flows.roll.rolling import Request
from nacosctl.model.survey import Survey
from nacosctl.nacos.parallel import each
from nacosctl.planning import rollback_plan
from nacosctl.planning.plan import Planner
from nacosctl.planning.rollback_plan import Undo


def rollback(
    rollout: Rollout, only: str | None, to: str | None, min_instances: int | None, undo_roll: Request
) -> None:
    surveys = rollout.survey()
    for survey in surveys.values():
        if roll := roll_to_undo(survey, only, to, rollout.options.origin.pipeline):
            go_back(rollout, survey, roll, undo_roll)
            return
    _undo_release(rollout, surveys, only, to, min_instances)


def _undo_release(
    rollout: Rollout, surveys: dict[Run, Survey], only: str | None, to: str | None, min_instances: int | None
) -> None:
    def choose(survey: Survey) -> Undo | None:
        pipeline = rollout.options.origin.pipeline
        if to is None and rollback_plan.has_nothing_to_undo(survey, only, pipeline):
            return None
        undo = (
            rollback_plan.last_release(survey, only)
            if to is None
            else rollback_plan.to_version(survey, to, pipeline)
        )
        return undo and replace(undo, force=rollout.options.force, min_instances=min_instances)

    firsts = [_last_released(unit, surveys, only, to) for unit in rollout.units]
    chosen = {run: undo for run in firsts if (undo := choose(surveys[run]))}
    undos = for_whole_processes(rollout, chosen)
    for run, survey in surveys.items():
        if run not in undos and only is not None and survey.serving(only):
            rollout.notes.append(
                f"{only} serves in {run.service}, but not by its last release: offline takes it out."
            )
    if not undos:
        tried = any(rollout.options.origin.pipeline in survey.journal.attempts for survey in surveys.values())
        why = "the last promote switched nothing" if tried else f"the last release was not {only}"
        rollout.headline = f"Nothing to roll back: {why}."
        return
    if to is None:
        rollback_plan.require_one_release({run.service: undo for run, undo in chosen.items()})

    def planners(run: Run) -> Sequence[Planner]:
        # Too few to take over is no reason to keep those few offline, so that is found out later.
        both = halves(undos[run])
        return (
            both[:1]
            if rollback_plan.shortfall(surveys[run], undos[run]) and not rollout.options.dry_run
            else both
        )

    rollout.rehearse({run: surveys[run] for run in undos}, planners)
    if not rollout.options.dry_run:
        undo_all(rollout, undos)
    back = words.labels(name for undo in undos.values() for name in undo.back)
    bad = [name for undo in undos.values() for name in undo.bad]
    rollout.headline = f"Rolled back to {back}" + (f"; offline: {words.labels(bad)}." if bad else ".")


def _last_released(unit: list[Run], surveys: dict[Run, Survey], only: str | None, to: str | None) -> Run:
    """The one whose record speaks for all. Another's may be older: a run was killed, or switched only one."""

    def rank(run: Run) -> tuple[bool, bool, int]:
        release = surveys[run].journal.release
        fits = (
            bool(surveys[run].of(to)) if to is not None else bool(release and only in (None, release.version))
        )
        return fits, bool(release and release.replaces), release.started if release else 0

    last = surveys[max(unit, key=rank)].journal.release
    same = [run for run in unit if last and (r := surveys[run].journal.release) and r.version == last.version]
    return next((run for run in same if rank(run)[:2] == max(map(rank, unit))[:2]), max(unit, key=rank))


def for_whole_processes(rollout: Rollout, chosen: dict[Run, Undo]) -> dict[Run, Undo]:
    """Each undo, for every service that the same processes register."""
    undos = {}
    for first, undo in chosen.items():
        for run in rollout.unit_of(first):
            assert run.seen
            undos[run] = rollback_plan.for_registration(run.seen, undo) if run is not first else undo
            if run is not first and not run.seen.of(*undo.back) and not run.seen.hidden:
                # The release added this registration, so undoing it leaves the service empty.
                run.options = replace(run.options, force=True)
                undos[run] = replace(undos[run], force=True)
    return undos


def _apply_half(undos: dict[Run, Undo], half: int, run: Run) -> None:
    run.apply(halves(undos[run])[half])


def undo_all(rollout: Rollout, undos: dict[Run, Undo], result: str = "done") -> None:
    for unit in reversed(rollout.units):
        # No wait between the halves: every push is a whole list, so whoever has the second has the first.
        for half in (0, 1):
            each(partial(_apply_half, undos, half), [run for run in unit if run in undos])
    rollout.wait_until_safe_to_stop(list(undos), result=result)


def halves(undo: Undo) -> list[Planner]:
    return [partial(rollback_plan.bring_back, undo=undo), partial(rollback_plan.take_out, undo=undo)]
