"""Waiting until enough instances of a version are ready."""

from collections.abc import Callable, Mapping

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.engine.services import no_service, require_namespace
from nacosctl.errors import TimedOut
from nacosctl.flows.changed_registrations import dropped, having, sentence, wait_for_the_rest
from nacosctl.model.survey import Survey
from nacosctl.planning import missing, newcomer
from nacosctl.polling import Poll, wait


def _unready(survey: Survey, version: str, min_instances: int | None) -> str:
    short = newcomer.unready(survey, version, newcomer.needed(survey, version, min_instances))
    hidden = f". {missing.hidden_note(survey)[:-1]}" if survey.hidden else ""
    return f"{survey.service}: {short}{hidden}" if short else ""


def _not_up(survey: Survey, version: str, min_instances: int | None) -> str:
    """A version that serves alone replaces nothing, so it is ready when all of its own instances are."""
    if not survey.journal.is_on(version) or survey.enabled_versions() != [version]:
        return _unready(survey, version, min_instances)
    short = newcomer.not_all_up(survey, version, min_instances)
    return f"{survey.service}: {short}" if short else ""


def wait_until_ready(
    rollout: Rollout,
    versions: Mapping[Run, str],
    min_instances: int | None,
    before_waiting: Callable[[], None] = lambda: None,
    unready: Callable[[Survey, str, int | None], str] = _unready,
) -> str:
    """What is still not ready at the deadline; empty if all is."""
    first = True

    def look() -> Poll[str]:
        nonlocal first
        surveys = {run: run.seen if first and run.seen else run.survey() for run in versions}
        first = False
        short = "; ".join(
            filter(None, (unready(s, versions[run], min_instances) for run, s in surveys.items()))
        )
        if short:
            before_waiting()
            rollout.progress.waiting(f"Waiting: {short}")
        return Poll(short, not short)

    return wait(look, 0 if rollout.options.dry_run else rollout.deadline).state


def wait_until_all_ready(
    rollout: Rollout,
    version_of: Callable[[Run], str],
    min_instances: int | None,
    before_waiting: Callable[[], None] = lambda: None,
    unready: Callable[[Survey, str, int | None], str] = _unready,
    must_exist: bool = False,
) -> str:
    """In every service that the version registers. A process that has just come may bring another."""
    while True:
        known = _registered(rollout)
        versions = {run: version_of(run) for run in rollout.runs}
        if short := wait_until_ready(
            rollout, having(rollout, versions), min_instances, before_waiting, unready
        ):
            return short
        wait_for_the_rest(rollout, versions)
        if _registered(rollout) == known:
            return ""
        rollout.survey(must_exist=must_exist)


def _registered(rollout: Rollout) -> set[tuple[Run, str]]:
    return {(run, version) for run in rollout.runs if run.seen for version in run.seen.by_version}


def ready(rollout: Rollout, version: str, min_instances: int | None) -> None:
    # The first deployment of a service may not have registered yet, but a namespace is never on its way.
    surveys = rollout.survey(must_exist=False)
    if not all(survey.members for survey in surveys.values()):
        require_namespace(rollout.nacos)
    short = wait_until_all_ready(rollout, lambda run: version, min_instances, unready=_not_up)
    if short:
        versions = having(rollout, dict.fromkeys(rollout.runs, version))
        survey = next(run.seen for run in versions if run.seen and _not_up(run.seen, version, min_instances))
        absent = (
            missing.no_version(survey, version)
            if survey.members
            else no_service(rollout.nacos, survey.service)
        )
        hint = (
            "Check the deployment, or accept fewer with --min-instances N."
            if survey.of(version)
            else absent.hint
        )
        raise TimedOut(f"Not ready within {words.duration(rollout.options.timeout)}: {short}.", hint)
    versions = dict.fromkeys(rollout.runs, version)
    if left := dropped(rollout, versions):
        rollout.notes.append(sentence(left, versions))
    rollout.headline = f"{words.label(version)} is ready."
