"""Waiting for a version without changing it: until it is ready, or drained."""

from collections.abc import Mapping

from nacosctl import words
from nacosctl.confirm.verdict import Verdict
from nacosctl.confirm.wait import Look, wait
from nacosctl.errors import TimedOut
from nacosctl.rollout import missing, promote_plan
from nacosctl.rollout.rollout import Rollout, not_confirmed
from nacosctl.rollout.run import Run, switch_of
from nacosctl.rollout.selection import Selection
from nacosctl.rollout.survey import Survey


def wait_until_ready(rollout: Rollout, versions: Mapping[Run, str], min_instances: int | None) -> str:
    """What is still not ready at the deadline; empty if all is."""
    first = True

    def look() -> Look[str]:
        nonlocal first
        surveys = {run: run.seen if first and run.seen else run.survey() for run in versions}
        first = False
        short = "; ".join(
            filter(None, (_unready(s, versions[run], min_instances) for run, s in surveys.items()))
        )
        if short:
            rollout.progress.waiting(f"Waiting: {short}")
        return Look(short, not short)

    return wait(look, 0 if rollout.options.dry_run else rollout.deadline).state


def _unready(survey: Survey, version: str, min_instances: int | None) -> str:
    short = promote_plan.unready(survey, version, promote_plan.needed(survey, version, min_instances))
    hidden = f". {missing.hidden_note(survey)[:-1]}" if survey.hidden else ""
    return f"{survey.service}: {short}{hidden}" if short else ""


def ready(rollout: Rollout, version: str, min_instances: int | None) -> None:
    # The first deployment of a service may not have registered yet, but a namespace is never on its way.
    surveys = rollout.survey(must_exist=False)
    if not all(survey.members for survey in surveys.values()):
        missing.require_namespace(rollout.nacos)
    if short := wait_until_ready(rollout, dict.fromkeys(surveys, version), min_instances):
        survey = next(run.seen for run in surveys if run.seen and _unready(run.seen, version, min_instances))
        absent = (
            missing.no_version(survey, version)
            if survey.members
            else missing.no_service(rollout.nacos, survey.service)
        )
        hint = (
            "Check the deployment, or accept fewer with --min-instances N."
            if survey.of(version)
            else absent.hint
        )
        raise TimedOut(f"Not ready within {words.duration(rollout.options.timeout)}: {short}.", hint)
    rollout.headline = f"{version} is ready."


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
            run.hearing.open(switch)
        return run.hearing.hear(survey.instances)

    def look() -> Look[list[Verdict | str]]:
        found = [hear(run) for run in runs]
        online = [text for text in found if isinstance(text, str)]
        verdicts = {run.service: v for run, v in zip(runs, found, strict=True) if isinstance(v, Verdict)}
        rollout.progress.waiting(f"Waiting: {online[0]}" if online else "Waiting for consumers", verdicts)
        return Look(found, not online and not any(verdict.missing for verdict in verdicts.values()))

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
