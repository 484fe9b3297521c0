"""`online`, `offline` and `weight`: one plan for each service, then the wait."""

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.flows.restarted import connection_of
from nacosctl.flows.warm_up import note_who_cannot_ramp, wait_until_warm
from nacosctl.model.survey import Survey
from nacosctl.planning import by_hand
from nacosctl.planning.plan import Plan, Planner
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.selection import Selection


def online(rollout: Rollout, selection: Selection, settings: ReleaseSettings) -> None:
    _switch(rollout, _survey(rollout, selection), lambda survey: by_hand.online(survey, selection, settings))
    rollout.headline = f"{selection} is online."


def offline(rollout: Rollout, selection: Selection, settings: ReleaseSettings) -> None:
    planner = by_hand.forced_offline if rollout.options.force else by_hand.offline
    surveys = _survey(rollout, selection)
    connections = {
        survey.service: {one.id: connection_of(run, one) for one in selection.among(survey.members)}
        for run, survey in surveys.items()
        if selection.addresses
    }

    def plan(survey: Survey) -> Plan:
        known = connections.get(survey.service, {})
        return by_hand.note_processes(planner(survey, selection, settings), selection, known)

    _switch(rollout, surveys, plan)
    rollout.headline = f"{selection} is offline."


def weight(rollout: Rollout, selection: Selection, value: float) -> None:
    _switch(rollout, _survey(rollout, selection), lambda survey: by_hand.weight(survey, selection, value))
    rollout.headline = f"{selection} has weight {value:g}."
    for run in rollout.runs:
        assert run.seen
        if deaf := [str(c) for c in rollout.consumers(run, run.seen, []) if not c.honours_weights]:
            rollout.notes.append(
                f"These may ignore weights, as stock Spring Cloud and Dubbo do: {words.listed(deaf)}."
            )


def _survey(rollout: Rollout, selection: Selection) -> dict[Run, Survey]:
    return rollout.survey(by_version=selection.version is not None)


def _switch(rollout: Rollout, surveys: dict[Run, Survey], planner: Planner) -> None:
    rollout.rehearse(surveys, lambda run: [planner])
    note_who_cannot_ramp(rollout)
    if rollout.options.dry_run:
        return
    for run in rollout.runs:
        run.apply(planner)
    if rollout.options.warm_up and not rollout.options.policy.no_wait:
        wait_until_warm(rollout, rollout.runs)
    rollout.wait_until_safe_to_stop(rollout.runs)
