"""Gate: the listeners and jobs of instances that have gone online are running. It is always on."""

from collections.abc import Callable, Iterable, Sequence

from nacosctl import clock, words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.gates.checklist import GateFailed
from nacosctl.model.survey import Member
from nacosctl.polling import Poll, wait

RETRIES_FOR = 10.0  # a companion goes on trying, and a broker may be away for a moment


def wait_until_work_has_started(
    rollout: Rollout, online: Callable[[Run], Iterable[Member]], runs: Sequence[Run]
) -> None:
    failing_since: float | None = None
    is_first = True

    def look() -> Poll[list[str]]:
        nonlocal failing_since, is_first
        if not is_first:
            rollout.hear(runs, "Waiting for listeners and jobs to start")
        is_first = False
        found = [fault for run in runs for member in online(run) for fault in _not_started(run, member)]
        failing_since = (failing_since or clock.monotonic()) if any(failed for _, failed in found) else None
        given_up = failing_since is not None and clock.monotonic() - failing_since > RETRIES_FOR
        return Poll([text for text, _ in found], given_up or not found, pause=0.1)

    if faults := wait(look, rollout.deadline).state:
        raise GateFailed(
            f"Work of the new version has not started: {words.listed(faults, 5)}. Its log has the cause."
        )


def _not_started(run: Run, member: Member) -> Iterable[tuple[str, bool]]:
    """Each piece of work, and whether a try has failed."""
    assert run.seen
    address, mark = member.instance.address, run.seen.known(member).mark
    heard = run.confirmation.providers().get(member.id, {})
    if not member.reports and run.seen.had_companion(member):
        yield f"{address} has no report", True
    for process, surveyed in member.reports.items():
        report = heard.get(process, surveyed)
        if not report.reports_work:
            continue
        if report.mark < mark or report.state != "online" or not report.shared_work:
            yield f"{address} has not said that it runs", False
        else:
            yield from ((f"{address} {name}", True) for name in report.failed)
            yield from ((f"{address} {name}", False) for name in report.starting)
