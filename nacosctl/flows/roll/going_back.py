"""`rollback`, where the last thing that happened was a roll."""

from nacosctl import words
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import Refused
from nacosctl.flows.roll import flow
from nacosctl.flows.roll.rolling import Request
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Survey
from nacosctl.planning.roll_start import last_roll


def roll_to_undo(survey: Survey, only: str | None, to: str | None, pipeline: str) -> Roll | None:
    """None if the command means a release: the one before the roll, or a standby that it names."""
    roll = last_roll(survey.journal)
    if not roll or to is not None:
        return None
    labels = {slot.now.version for slot in roll.slots.values()}
    is_own = bool(pipeline) and pipeline == roll.pipeline
    return roll if only is None or only in labels or is_own else None


def go_back(rollout: Rollout, survey: Survey, roll: Roll, request: Request) -> None:
    options = rollout.options
    if roll.phase == "done" and roll.undo:
        rollout.headline = "Nothing to roll back: the last roll has been undone."
        return
    if options.origin.pipeline in survey.journal.attempts and not options.force:
        if not options.origin.pipeline:
            raise Refused(
                f"The last release of {survey.service} switched nothing, so it needs no rollback.",
                "To undo the roll before it, pass --force.",
            )
        rollout.headline = "Nothing to roll back: the last release switched nothing."
        return
    if options.expect_live not in (None, *(slot.now.version for slot in roll.slots.values())):
        raise Refused(
            f"The last roll of {survey.service} did not bring {words.label(options.expect_live or '')}."
        )
    if len(rollout.units) > 1:
        raise Refused(f"{survey.service} was last released by a roll.", "Undo it by itself, with --service.")
    overwritten = [slot.address for slot in roll.slots.values() if slot.touched]
    if overwritten and not request.command:
        raise Refused(
            f"A roll has overwritten the old build on {words.listed(overwritten, 4)}, so no switch can bring it back.",
            "Give a command that puts it back on one instance, or roll the old build out again:",
            ["rollback", "--undo-exec", "COMMAND"],
        )
    flow.undo(rollout, request)
