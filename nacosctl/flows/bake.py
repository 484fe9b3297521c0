"""Staying at a step of a release, once consumers have followed it, while the gates watch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from nacosctl import clock
from nacosctl.confirm.consumers import LAG_1X
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.flows.promotion import Promotion, Request
from nacosctl.gates.checklist import GateFailed
from nacosctl.model.journal import Journal
from nacosctl.planning.promote_plan import ALL
from nacosctl.polling import Poll, wait

DATA_PATIENCE = LAG_1X + 15  # after the bake, for the calls that a gate needs


def bake(rollout: Rollout, request: Request, promotions: Sequence[Promotion], step: int) -> None:
    runs = [one.run for one in promotions]
    # --no-wait waives the last wait only. A step that nobody has followed has tried nothing.
    if not rollout.options.policy.no_wait or request.observes or step < request.until:
        rollout.wait_for_consumers(runs, watch=partial(watch_gates, promotions, step))
    for one in promotions:
        rollout.progress.step(f"{one.run.service}: {one.headline()}")
    baked = min(run.seen.journal.release.baked for run in runs if run.seen and run.seen.journal.release)

    def check(deciding: bool) -> list[str]:
        # A registration that nobody calls must not hold up a process whose other calls have been judged.
        passed = {name for one in promotions for name in one.gatekeeper.passed}
        return [text for one in promotions for text in one.gatekeeper.check(step, True, deciding, passed)]

    stay(rollout, runs, request.bake - baked, check)
    for run in runs if request.observes else ():
        run.finish("started", partial(_note_baked, request=request))
    rollout.give_time()


def stay(rollout: Rollout, runs: Sequence[Run], seconds: float, check: Callable[[bool], list[str]]) -> None:
    """For so long, and then until the gates have decided. `check` is told whether the time is over."""
    end = clock.monotonic() + max(seconds, 0)

    def look() -> Poll[list[str]]:
        left = end - clock.monotonic()
        rollout.hear(runs, "Baking" if left > 0 else "Checking the gates", max(left, 0) or None)
        undecided = check(left <= 0)
        return Poll(undecided, left <= 0 and not undecided, pause=1 if left <= 0 else min(0.3, left))

    last = wait(look, end + min(DATA_PATIENCE, rollout.options.timeout))
    if not last.done:
        raise GateFailed("\n".join(last.state))


def watch_gates(promotions: Sequence[Promotion], step: int) -> None:
    for one in promotions:
        if step == ALL:
            one.check_health()
        else:
            one.gatekeeper.check(step, has_traffic=True, deciding=False)


def _note_baked(journal: Journal, request: Request) -> None:
    assert journal.release
    baked = max(journal.release.baked, math.ceil(request.bake))
    journal.release = replace(journal.release, baked=baked, judged=request.traffic_gates)
