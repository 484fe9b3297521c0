"""`wait --instance IP:PORT --ready`: the wait for a process that another tool has restarted."""

from nacosctl import clock, words
from nacosctl.engine.connections import connection_if_needed
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.engine.services import require_namespace
from nacosctl.errors import TimedOut
from nacosctl.model.survey import Survey
from nacosctl.planning.pairing import Side, pair
from nacosctl.planning.selection import Selection
from nacosctl.planning.successor import Successor
from nacosctl.polling import Poll, wait


def restarted(rollout: Rollout, selection: Selection) -> None:
    surveys = rollout.survey(by_version=False, must_exist=False)
    if not all(survey.members for survey in surveys.values()):
        require_namespace(rollout.nacos)
    successors = {
        (run, one): Successor(one.taken_out(survey.journal))
        for run, survey in surveys.items()
        for one in (Selection(None, (address,)) for address in selection.addresses)
        if run is _owner(rollout.unit_of(run), one)
    }

    def look() -> Poll[list[str]]:
        faults = []
        for run in rollout.runs:
            survey = surveys.pop(run, None) or run.survey()
            faults += [
                f"{one} of {run.service} {fault}"
                for (owner, one), successor in successors.items()
                if owner is run and (fault := _unready(run, survey, one, successor))
            ]
        faults = faults or [fault for run, one in successors for fault in _unregistered(rollout, run, one)]
        if faults:
            rollout.progress.waiting(f"Waiting: {words.listed(faults, 3)}")
        return Poll(faults, not faults)

    if faults := wait(look, rollout.deadline).state:
        raise TimedOut(
            f"Not ready within {words.duration(rollout.options.timeout)}: {words.listed(faults)}.",
            _hint(list(successors.values())),
        )
    rollout.headline = f"{selection} is ready, with a new process."


def _owner(unit: list[Run], address: Selection) -> Run:
    """Of the services that the same processes register, the one that has this address."""
    seen = [(run, run.seen) for run in unit if run.seen]
    return next((run for run, s in seen if address.among(s.members) or address.taken_out(s.journal)), unit[0])


def _unregistered(rollout: Rollout, run: Run, address: Selection) -> list[str]:
    """A process is ready when it is back in every service in which its predecessor was taken out."""
    assert run.seen
    ours = address.among(run.seen.members)
    hosts = {one.instance.ip for one in ours}
    return [
        f"{address} has not registered {other.service}"
        for other in rollout.unit_of(run)
        if other is not run and other.seen
        if any(old.instance.ip in hosts for old in other.seen.journal.taken_out.values())
        for match in pair(Side(run.service, run.seen.members), Side(other.service, other.seen.members), {})
        if address.among(match.ours)
        and sum(one.instance.healthy for one in match.theirs) < (1 if match.proven else len(match.ours))
    ]


def _unready(run: Run, survey: Survey, address: Selection, successor: Successor) -> str:
    member = max(address.among(survey.members), key=lambda one: one.instance.healthy, default=None)
    return successor.unready(
        member, connection_if_needed(run.nacos, run.service, member) if member else "", clock.monotonic()
    )


def _hint(successors: list[Successor]) -> str:
    if any(one.likeness == "unknown" for one in successors):
        return (
            "Nothing tells its processes apart. Begin this wait before the new one registers,"
            " give each build a 'build' label, or add the companion."
        )
    if any(one.likeness == "old" and not one.is_recorded for one in successors):
        return "If it has restarted already: run offline --instance before the restart, which records the old process."
    return "Check the address, and the application's log."
