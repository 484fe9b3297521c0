"""Waiting until enough instances of a version are ready."""

from collections.abc import Callable, Mapping

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.engine.services import no_service, require_namespace
from nacosctl.errors import TimedOut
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


def ready(rollout: Rollout, version: str, min_instances: int | None) -> None:
    # The first deployment of a service may not have registered yet, but a namespace is never on its way.
    surveys = rollout.survey(must_exist=False)
    if not all(survey.members for survey in surveys.values()):
        require_namespace(rollout.nacos)
    if short := wait_until_ready(rollout, dict.fromkeys(surveys, version), min_instances, unready=_not_up):
        survey = next(run.seen for run in surveys if run.seen and _not_up(run.seen, version, min_instances))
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
    rollout.headline = f"{words.label(version)} is ready."
