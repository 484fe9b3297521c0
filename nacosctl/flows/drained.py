"""`wait --drained`: the wait for a switch that another run made."""

from nacosctl import words
from nacosctl.confirm.safety import Safety
from nacosctl.engine.drain_watch import DrainWatch
from nacosctl.engine.rollout import Rollout, not_confirmed
from nacosctl.engine.run import Run
from nacosctl.errors import TimedOut
from nacosctl.planning.selection import Selection
from nacosctl.polling import Poll, wait


def drained(rollout: Rollout, selection: Selection) -> None:
    surveys = rollout.survey(by_version=selection.version is not None)
    selections = rollout.selections(selection)
    for run, own in selections.items():
        own.members(surveys[run], may_be_gone=True)  # a mistyped name is not "drained"
    watches = {run: DrainWatch(run) for run in selections}

    def hear(run: Run) -> Safety:
        survey = surveys.pop(run, None) or run.survey()
        return watches[run].hear(survey, selections[run].among([*survey.members, *survey.departed]))

    def look() -> Poll[list[Safety]]:
        answers = {run.service: hear(run) for run in watches}
        rollout.progress.waiting("Waiting for consumers", answers)
        return Poll(list(answers.values()), not any(safety.missing for safety in answers.values()))

    last = wait(look, rollout.deadline)
    if online := [row.instance.address for one in last.state for row in one.drains if row.instance.enabled]:
        raise TimedOut(
            f"{selection} is not drained: {words.listed(online)} is online.",
            "Take it offline:",
            ["offline", *selection.arguments],
        )
    if not last.done:
        raise not_confirmed(last.state, rollout.options.timeout)
    rollout.has_answer = True
    rollout.headline = f"{selection} is offline."
