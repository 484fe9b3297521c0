"""What a failed or cancelled command says it has done, and has left to do."""

from collections.abc import Iterable, Sequence

from nacosctl import words
from nacosctl.engine.run import Run
from nacosctl.errors import Cancelled, Failure, Locked, NacosFailure, PartlyChanged, Refused, Superseded
from nacosctl.planning.plan import Target
from nacosctl.store.lease import LeaseLost


def with_changes(failure: Failure, runs: Sequence[Run], again: tuple[str, ...]) -> Failure:
    if isinstance(failure, Superseded) and not isinstance(failure, LeaseLost):
        return failure  # the other run answers for the service now
    sent = [target for run in runs for target in list(run.writer.sent.values()) if target.changes]
    left = [target for run in runs for target in run.remaining()]
    if not (sent or isinstance(failure, PartlyChanged) or any(run.is_ahead for run in runs)):
        if isinstance(failure, NacosFailure | Refused | Cancelled | Locked):
            failure.message += " Nothing was changed."
        return failure
    if isinstance(failure, NacosFailure):
        # Its own advice would hide the one command that matters now.
        hint = "" if failure.run else failure.hint
        failure = PartlyChanged(failure.message, hint)
    elif isinstance(failure, Refused):
        failure = PartlyChanged(failure.message, failure.hint, failure.run)
    if isinstance(failure, PartlyChanged | Cancelled | Locked):
        failure.message += f"\nSent to Nacos so far: {_told(sent)}."
        failure.message += f"\nStill to do, or not read back: {_told(left)}." * bool(left)
        failure.message += "\nDo not stop any version yet."
        if any(run.is_undoing for run in runs) and not failure.run:
            failure.hint, failure.run = (
                "The release had failed and was being undone. To finish that:",
                ("rollback",),
            )
        elif not failure.run:
            failure.hint = f"{failure.hint} To finish, run the same command again.".strip()
            failure.run = again
    return failure


def _told(targets: Iterable[Target]) -> str:
    groups: dict[str, dict[str, None]] = {}
    for target in targets:
        groups.setdefault(target.action, {})[target.after.address] = None
    return "; ".join(f"{what} {words.listed(where)}" for what, where in groups.items()) or "the record only"
