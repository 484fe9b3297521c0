"""The roll from its first batch to its last, what a failure leaves, and the undo."""

import contextlib
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nacosctl import words
from nacosctl.confirm.safety import Safety
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import Cancelled, Failure, Refused, RolledBack, RollStopped, TimedOut
from nacosctl.flows.attempt import Attempt
from nacosctl.flows.roll.batch import replace_batch
from nacosctl.flows.roll.followers import Followers
from nacosctl.flows.roll.judging import InstancesFailed, Judging
from nacosctl.flows.roll.rolling import Request, Rolling, leading_survey
from nacosctl.flows.warm_up import note_who_cannot_ramp
from nacosctl.gates.checklist import GateFailed
from nacosctl.gates.companions import require_companions
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Survey
from nacosctl.planning import roll_batches, roll_plan, roll_start, roll_story


def roll(rollout: Rollout, request: Request) -> None:
    options = rollout.options
    order = roll_start.Order(
        secrets.token_hex(4),
        request.command,
        request.selection,
        options.origin.pipeline,
        request.start_over,
        request.judges_calls,
    )
    start = partial(roll_start.begin, order=order, force=options.force)
    with Attempt(rollout, None):
        _rehearse(rollout, request, leading_survey(rollout), start)
    if options.dry_run:
        return
    try:
        _replace_all(Rolling(rollout, request, start))
    except RollStopped as failure:
        if request.undo_command is None:
            raise
        rollout.progress.step(f"{failure.message}\nUndoing the roll.")
        undo(rollout, replace(request, command=request.undo_command), cause=f"{failure.cause}\n")
        raise RolledBack(f"{failure.cause}\n{rollout.headline}") from None


def undo(rollout: Rollout, request: Request, cause: str = "") -> None:
    run = secrets.token_hex(4)
    for one in rollout.runs:
        one.begin_again()

    def start(survey: Survey) -> Roll:
        if not survey.journal.roll:
            raise Refused("Another release has followed the roll.", "See where things stand:", ["status"])
        return roll_start.undo(survey.journal.roll, run)

    if not cause:
        _rehearse(rollout, request, leading_survey(rollout), start)
    if rollout.options.dry_run:
        return
    # An undo that nobody waited for would stop instances that are still called.
    rollout.options = replace(rollout.options, policy=replace(rollout.options.policy, no_wait=False))
    try:
        _replace_all(Rolling(rollout, request, start))
    except (RollStopped, TimedOut, Refused) as failure:
        message = f"{cause}The undo did not finish: {failure.message}"
        raise RollStopped(
            message, "To go on with it, give rollback the same --undo-exec:", ["rollback"]
        ) from None


def _replace_all(rolling: Rolling) -> None:
    try:
        while batch := _next_batch(rolling):
            replace_batch(rolling, batch)
    except GateFailed as failure:
        raise _stop(rolling, failure) from None
    except Cancelled:
        with contextlib.suppress(Failure):
            rolling.run.note(lambda journal: roll_plan.store(journal, rolling.roll), patience=0)
        raise
    _finish(rolling)


def _next_batch(rolling: Rolling) -> list[str]:
    request, force = rolling.request, rolling.rollout.options.force
    if not rolling.roll.batch:
        Judging(rolling).check_health(deciding=True)
    if rolling.restarted:
        rolling.update(roll_batches.rechecked(rolling.roll, rolling.restarted))
    if batch := roll_batches.next_batch(rolling.seen, rolling.roll, request.batch, force):
        return batch
    roll = roll_batches.rechecked(rolling.roll, rolling.restarted)
    rolling.update(roll_batches.with_latecomers(rolling.survey(), roll, request.selection))
    return roll_batches.next_batch(rolling.seen, rolling.roll, request.batch, force)


def _finish(rolling: Rolling) -> None:
    rollout = rolling.rollout
    rolling.update(rolling.roll.after("finish"))
    rolling.apply(roll_plan.finish)
    for run in rollout.runs:
        run.close("done")
        run.confirmation.safety = Safety()
    # Nothing is left to stop. What remains to tell is how consumers let go, and what was not covered.
    gaps = [gap for safety in rolling.drained for gap in safety.not_covered]
    rolling.run.confirmation.safety = Safety(
        rolling.drained[-1].consumers if rolling.drained else [], not_covered=gaps
    )
    rollout.has_answer = True
    rollout.headline = roll_story.headline(rolling.roll)
    rollout.notes += roll_story.notes(rolling.seen, rolling.roll, rolling.restarted)


def _stop(rolling: Rolling, failure: GateFailed) -> RollStopped:
    """The batch stays offline, and the rest serves."""
    roll, cause = rolling.roll, failure.message
    if not isinstance(failure, InstancesFailed):
        cause = f"{words.listed(slot.address for slot in roll.batch.values())}: {cause}"
        roll = roll.with_slots({key: slot.failed(failure.message) for key, slot in roll.batch.items()})
    rolling.update(roll.after("fail"))
    try:
        rolling.apply(roll_plan.stop)
    except Refused:  # nothing else serves
        rolling.save()
    rolling.followers.keep_offline(
        rolling.members(s for s in rolling.roll.batch.values() if s.stage != "trying")
    )
    return RollStopped(
        f"{cause}\n{roll_story.standing(rolling.seen, rolling.roll)}",
        "To go on, run the same command again. To put the old build back:",
        ["rollback", "--undo-exec", "COMMAND"],
        cause=cause,
    )


def _rehearse(rollout: Rollout, request: Request, survey: Survey, start: Callable[[Survey], Roll]) -> None:
    """Whatever would be refused in a later batch is refused now."""
    roll = rollout.roll = start(survey)
    batches = roll_batches.all_batches(survey, roll, request.batch, rollout.options.force)
    members = survey.occupants(roll.at("waiting").values())
    require_companions(() if roll.undo else request.gates, members, members)
    followers = Followers(rollout)
    switched = {rollout.runs[0]: members}
    for run in followers.runs:
        switched[run] = [one for member in members for one in followers.of(run, [member])]
    for run, own in switched.items() if rollout.options.policy.require_confirmed else ():
        assert run.seen
        rollout.require_confirmed(run, run.seen, [replace(member.instance, enabled=False) for member in own])
    note_who_cannot_ramp(rollout)
    rollout.batches = batches
    rollout.headline = roll_story.intention(roll, batches)
