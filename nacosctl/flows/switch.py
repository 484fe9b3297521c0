"""`online`, `offline` and `weight`: one plan for each service, then the wait."""

from collections.abc import Callable

from nacosctl import words
from nacosctl.engine.connections import connection_if_needed
from nacosctl.engine.lasting import wait_out_expiry
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.flows.warm_up import note_who_cannot_ramp, wait_until_warm
from nacosctl.model.survey import Survey
from nacosctl.nacos.parallel import each
from nacosctl.planning import by_hand
from nacosctl.planning.plan import Plan, Planner
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.selection import Selection


def online(rollout: Rollout, selection: Selection, settings: ReleaseSettings) -> None:
    selections = _selections(rollout, selection)
    # A version that has served may be needed back at once.
    newcomers = {
        run: member.version
        for run, own in selections.items()
        if run.seen
        for member in own.among(run.seen.members)
        if not run.seen.journal.is_proven(member.version)
    }
    wait_out_expiry(rollout, newcomers)
    rollout.give_time()
    _switch(rollout, selections, lambda survey, own: by_hand.online(survey, own, settings))
    for run in rollout.runs:
        if run not in selections and run.seen and run.seen.members:
            rollout.notes.append(
                f"{selection} is not registered in {run.service}, so nothing went online there."
            )
    rollout.headline = f"{selection} is online."


def offline(rollout: Rollout, selection: Selection, settings: ReleaseSettings) -> None:
    planner = by_hand.forced_offline if rollout.options.force else by_hand.offline
    selections = _selections(rollout, selection)
    connections = {
        run.service: {
            one.id: connection_if_needed(run.nacos, run.service, one) for one in own.among(run.seen.members)
        }
        for run, own in selections.items()
        if own.addresses and run.seen
    }

    def plan(survey: Survey, own: Selection) -> Plan:
        known = connections.get(survey.service, {})
        return by_hand.note_processes(planner(survey, own, settings), own, known)

    _switch(rollout, selections, plan)
    rollout.headline = f"{selection} is offline."


def weight(rollout: Rollout, selection: Selection, value: float) -> None:
    _switch(rollout, _selections(rollout, selection), lambda survey, own: by_hand.weight(survey, own, value))
    rollout.headline = f"{selection} has weight {value:g}."
    for run in rollout.runs:
        assert run.seen
        if deaf := [str(c) for c in rollout.consumers(run, run.seen, []) if not c.honours_weights]:
            rollout.notes.append(
                f"These may ignore weights, as stock Spring Cloud and Dubbo do: {words.listed(deaf)}."
            )


def _selections(rollout: Rollout, selection: Selection) -> dict[Run, Selection]:
    rollout.survey(by_version=selection.version is not None)
    return rollout.selections(selection)


def _switch(
    rollout: Rollout, selections: dict[Run, Selection], plan: Callable[[Survey, Selection], Plan]
) -> None:
    def planner(run: Run) -> Planner:
        return lambda survey: plan(survey, selections[run])

    runs = list(selections)
    rollout.rehearse({run: run.seen for run in runs if run.seen}, lambda run: [planner(run)])
    note_who_cannot_ramp(rollout)
    if rollout.options.dry_run:
        return
    for unit in rollout.units:
        each(lambda run: run.apply(planner(run)), [run for run in unit if run in selections])
    if rollout.options.warm_up and not rollout.options.policy.no_wait:
        wait_until_warm(rollout, runs)
    rollout.wait_until_safe_to_stop(runs)
