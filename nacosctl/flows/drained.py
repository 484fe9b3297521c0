"""`wait --drained`: the wait for a switch that another run made."""

from nacosctl import words
from nacosctl.confirm.verdict import Verdict
from nacosctl.engine.rollout import Rollout, not_confirmed
from nacosctl.engine.run import Run
from nacosctl.engine.switch_time import switch_of
from nacosctl.errors import TimedOut
from nacosctl.planning.selection import Selection
from nacosctl.polling import Poll, wait


def drained(rollout: Rollout, version: str) -> None:
    selection = Selection(version)
    runs = list(rollout.survey())
    heard: dict[Run, tuple[int, set[str]]] = {}

    def hear(run: Run) -> Verdict | str:
        survey = run.survey()
        instances = [member.instance for member in selection.members(survey, may_be_gone=True)]
        if online := [instance.address for instance in instances if instance.enabled]:
            heard.pop(run, None)
            return f"{words.listed(online)} of {run.service} is online"
        switch = switch_of(survey, instances, {})
        known = heard.get(run)
        if not known or switch.mark > known[0] or not {i.id for i in instances} <= known[1]:
            heard[run] = (switch.mark, {instance.id for instance in instances})
            run.confirmation.open(switch)
        return run.confirmation.hear(survey.instances)

    def look() -> Poll[list[Verdict | str]]:
        found = [hear(run) for run in runs]
        online = [text for text in found if isinstance(text, str)]
        verdicts = {run.service: v for run, v in zip(runs, found, strict=True) if isinstance(v, Verdict)}
        rollout.progress.waiting(f"Waiting: {online[0]}" if online else "Waiting for consumers", verdicts)
        return Poll(found, not online and not any(verdict.missing for verdict in verdicts.values()))

    last = wait(look, rollout.deadline)
    if online := [text for text in last.state if isinstance(text, str)]:
        raise TimedOut(
            f"{version} is not drained: {online[0]}.", "Take it offline:", ["offline", "--version", version]
        )
    if not last.done:
        raise not_confirmed(
            [verdict for verdict in last.state if isinstance(verdict, Verdict)], rollout.options.timeout
        )
    rollout.headline = f"{version} is offline."
