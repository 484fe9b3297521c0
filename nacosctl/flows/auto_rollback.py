"""Undoing a promote that has failed, and saying how that went."""

from functools import partial

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import (
    Failure,
    Locked,
    NacosFailure,
    PartlyChanged,
    Refused,
    RolledBack,
    Superseded,
    TimedOut,
)
from nacosctl.flows import rollback
from nacosctl.gates.checklist import GateFailed
from nacosctl.planning import promote_plan, rollback_plan
from nacosctl.planning.promote_plan import Goal
from nacosctl.store.lease import LeaseLost


def undo(rollout: Rollout, goals: dict[Run, Goal], failure: Failure) -> Failure:
    """The failure to report in place of `failure`."""
    for run in rollout.runs:
        run.abandon_goal()
    try:
        return _roll_back(rollout, goals, failure)
    except (Refused, Locked, NacosFailure) as error:
        message = f"{failure.message}\nThe rollback failed too: {error.message}"
        return PartlyChanged(message, "To finish it:", ["rollback"])


def _roll_back(rollout: Rollout, goals: dict[Run, Goal], failure: Failure) -> Failure:
    gate_failed = isinstance(failure, GateFailed)
    for run, goal in goals.items():
        if gate_failed and not run.plan and run.survey().serving(goal.version):
            run.apply(partial(promote_plan.declare, goal=goal))  # online before this run, but it has failed
    found = {
        run: rollback_plan.last_release(run.survey(), goal.version) for run, goal in goals.items() if run.plan
    }
    chosen: dict[Run, rollback_plan.Undo] = {}
    for unit in rollout.units:
        own = [(run, one) for run in unit if (one := found.get(run))]
        chosen |= dict(sorted(own, key=lambda entry: not entry[1].back)[:1])
    undos = rollback.for_whole_processes(rollout, chosen)
    if not undos:
        return RolledBack(f"{failure.message}\nNothing had been put online.") if gate_failed else failure
    rollout.progress.step(f"{failure.message}\nRolling back.")
    rollout.give_time()
    for run, one in undos.items():
        run.begin_again(rollback.halves(one))
    try:
        rollback.undo_all(rollout, undos, result="rolled back")
    except LeaseLost:
        raise
    except (TimedOut, Superseded) as error:
        error.message = f"{failure.message}\nThe release was rolled back. {error.message}"
        error.hint, error.run = "To go on waiting:", ("rollback",)
        return error
    back = words.labels(name for one in undos.values() for name in one.back)
    return RolledBack(f"{failure.message}\nRolled back: {back} serves, as before.")
