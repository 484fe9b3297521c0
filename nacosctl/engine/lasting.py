"""Switches that a cluster forgets.

A node deletes an address's switch a minute after it has seen the address leave, also if it has come back through
another node. That happens at a quick redeployment, and when a node or the balancer restarts. The delete publishes
no change, so lists go on showing the switch until the service next changes.
"""

import random
import re
from collections.abc import Collection, Mapping

from nacosctl import clock, words
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.errors import TimedOut
from nacosctl.model.registry import SNAPSHOT_LAG, Instance, Service
from nacosctl.model.survey import Member, Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.planning.drift import held_by_switch, may_be_stale
from nacosctl.polling import Poll, wait

SWEEP = 10.0  # Nacos looks for expired switches every 5 s, and the other nodes hear of a departure later
REFRESH_LAG = 2 * SNAPSHOT_LAG  # nothing shows when a list has been built anew, so a busy node gets more time
_DELETES_NEW_SWITCHES = re.compile(r"Nacos 2\.[012]\.")


def refresh_lists(nacos: Nacos, service: Service) -> None:
    """Make every node build its list anew, by a switch for an address that is nobody's. It shows a moment later."""

    def nobody() -> Instance:
        # Another port each time, so that a retry may take another node.
        return Instance("127.0.0.1", random.randint(1, 9), "nacosctl", enabled=False)

    nacos.ask(lambda driver: driver.put(service, nobody()))


def renew(run: Run, patience: float) -> bool:
    """Write again the switches that keep instances online, and have the lists show any other that has gone.

    In that order, so that consumers never see a live instance drop out. False if there was nothing to do.
    """
    if not (run.seen and may_be_stale(run.seen)) or run.options.dry_run:
        return False
    if held_by_switch(run.seen):
        with run.lease.held(patience):
            survey = run.survey()
            each(
                lambda member: _write_again(run, member),
                [] if survey.journal.writing else held_by_switch(survey),
            )
    refresh_lists(run.nacos, run.service)
    return True


def renew_and_look(run: Run) -> None:
    if renew(run, run.options.timeout):
        clock.sleep(REFRESH_LAG)
        run.survey()


def _write_again(run: Run, member: Member) -> None:
    run.nacos.ask(lambda driver: driver.update(run.service, member.instance, member.instance), run.lease.keep)


def wait_out_expiry(rollout: Rollout, versions: Mapping[Run, str], among: Collection[str] = ()) -> None:
    """Before Nacos 2.3, a switch is deleted if its address's last process left less than a minute ago. Waiting
    comes before the first write, while the old version still serves."""
    nacos, options = rollout.nacos, rollout.options
    if not (nacos.has_switch_log and _DELETES_NEW_SWITCHES.match(nacos.product)) or options.dry_run:
        return
    window = options.switch_expiry + min(SWEEP, options.switch_expiry)
    first_seen: dict[tuple[Run, str], float] = {}

    def look() -> Poll[None]:
        for run, version in versions.items():
            for member in _exposed(run.survey() if first_seen or not run.seen else run.seen, version, among):
                first_seen.setdefault((run, member.id), clock.monotonic())
        left = max(first_seen.values()) + window - clock.monotonic() if first_seen else 0
        if left > 0:
            rollout.progress.waiting(
                f"Waiting: {words.labels(versions[run] for run, _ in first_seen)} came up offline and has no companion,"
                " and this cluster may delete a switch that is made so soon",
                left=left,
            )
        return Poll(None, left <= 0, pause=min(max(left, 0), 5))

    if not wait(look, max(rollout.deadline, clock.monotonic()) + window + SNAPSHOT_LAG).done:
        raise TimedOut(
            "New instances keep coming up offline, so no switch would last.", "Let the deployment finish."
        )
    if waited := list(dict.fromkeys(run for run, _ in first_seen)):
        each(lambda run: refresh_lists(nacos, run.service), waited)
        clock.sleep(REFRESH_LAG)
        each(Run.survey, waited)


def _exposed(survey: Survey, version: str, among: Collection[str]) -> list[Member]:
    """Also one that is online by the switch of its address's last process."""
    return [
        member
        for member in (filter(None, map(survey.member, among)) if among else survey.ready(version))
        if not (member.reports or (known := survey.known(member)).companion)
        and known.registered_offline is not False
        and (not member.instance.enabled or (known.registered_offline and not known.mark))
    ]
