"""Waiting while consumers ramp up the share of instances that have just gone online."""

from collections.abc import Sequence

from nacosctl import clock, words
from nacosctl.confirm.consumers import Consumer
from nacosctl.engine.rollout import Rollout, Watch
from nacosctl.engine.run import Run
from nacosctl.errors import TimedOut
from nacosctl.planning.plan import Plan
from nacosctl.polling import Poll, wait


def wait_until_warm(rollout: Rollout, runs: Sequence[Run], watch: Watch = lambda: None) -> None:
    """Returns at once if no instance is cold. The wait does not count against --timeout."""
    began = clock.monotonic()

    def look() -> Poll[None]:
        rollout.hear(runs, "Warming up", _seconds_left(runs))
        for run in runs:
            assert run.seen
            run.ramps.tell_newcomers(run.seen)
        watch()
        left = _seconds_left(runs)
        return Poll(None, left <= 0, pause=min(left, 0.5))

    if (expected := _seconds_left(runs)) > 0:
        if not wait(look, began + expected + rollout.options.timeout).done:
            raise TimedOut("Instances keep going online, so the warm-up does not end.", "See:", ["status"])
        rollout.deadline += clock.monotonic() - began


def _seconds_left(runs: Sequence[Run]) -> float:
    """For the instances of each run's last plan. Others may be on their way out."""
    left = [0.0]
    for run in runs:
        assert run.seen and run.plan
        own = {target.after.dialled for target in run.plan.targets.values()}
        left += [ramp.left for address, ramp in run.ramps.running(run.seen).items() if address in own]
    return max(left)


def note_who_cannot_ramp(rollout: Rollout) -> None:
    """Call it once the plans are rehearsed."""
    for run in rollout.runs if rollout.options.warm_up else ():
        assert run.seen
        if run.rehearsed and not any(map(_warms_up, run.rehearsed)):
            rollout.notes.append(f"{run.service}: nothing warms up, since the instances are online already.")
        elif unable := [one for one in rollout.consumers(run, run.seen, []) if not _ramps(one)]:
            rollout.notes.append(
                f"These cannot ramp, and give a cold instance of {run.service} its full share at once: "
                f"{words.listed(f'{one} ({_why_not(one)})' for one in unable)}."
            )


def _warms_up(plan: Plan) -> bool:
    """Now, or by an earlier run."""
    return bool(plan.going_online) or any(t.after.enabled and t.known.warm_up for t in plan.targets.values())


def _ramps(consumer: Consumer) -> bool:
    return consumer.watching or bool(consumer.report and consumer.report.ramps)


def _why_not(consumer: Consumer) -> str:
    if consumer.silence or not consumer.report:
        return consumer.silence
    return "its companion is too old" if consumer.report.weights else "its balancer ignores weights"
