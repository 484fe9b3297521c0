"""Waiting until a new, healthy process has taken each old one's place, and keeping it offline meanwhile."""

import contextlib
import math
from dataclasses import replace

from nacosctl import clock, words
from nacosctl.engine import held_switch
from nacosctl.errors import Refused
from nacosctl.flows.roll.commands import Commands
from nacosctl.flows.roll.rolling import Rolling
from nacosctl.gates.gate import Candidate
from nacosctl.gates.http import HttpGate
from nacosctl.model.lifecycle import AWAITING_PROCESS
from nacosctl.model.roll import Process, Slot
from nacosctl.model.survey import Member
from nacosctl.planning import roll_plan
from nacosctl.planning.replacement import compare, process_of, successor
from nacosctl.polling import Poll, wait

REPORT_DUE = 5.0  # a companion's first report may follow its registration
ANSWER_DUE = 30.0  # Spring registers before its readiness probe passes
MAY_YET_GO = 5.0  # a command may return before it has stopped the old process
SAME_ADDRESS_DUE = 30
NOTHING_TELLS = (
    "nothing tells whether the process there is a new one; if the command restarts it, pass --check-http"
)


def identify(rolling: Rolling, member: Member) -> Process:
    if member.reports:
        return process_of(member)
    service = rolling.run.service
    return process_of(
        member, rolling.run.nacos.ask(lambda driver: driver.connection_of(service, member.instance))
    )


class Replacements:
    """Without `commands`, for those of an earlier run, which may still be at work."""

    def __init__(self, rolling: Rolling, commands: Commands | None) -> None:
        self._rolling, self._commands = rolling, commands
        self._http = [gate for gate in rolling.request.gates if isinstance(gate, HttpGate)]
        self._began = clock.monotonic() if commands else -math.inf
        self._up_since: dict[str, float] = {}
        self._held: set[str] = set()

    def wait(self) -> None:
        """Each slot ends as "checking" or as "failed"."""
        wait(self._look, math.inf)

    def _look(self) -> Poll[None]:
        rolling = self._rolling
        if self._commands:
            self._commands.look()
        rolling.survey()
        for key in rolling.roll.at(*AWAITING_PROCESS, "failed"):
            self._find(key)
        self._keep_offline()
        reasons = {key: self._judge(key) for key in rolling.roll.at(*AWAITING_PROCESS)}
        if not (awaited := rolling.roll.at(*AWAITING_PROCESS)):
            return Poll(None, True)
        if rolling.seen.journal.roll != rolling.roll:
            rolling.save()
        why = words.listed((f"{slot.address} ({reasons[key]})" for key, slot in awaited.items()), 3)
        whose = "" if self._commands else "An earlier run's command may still be at work. "
        rolling.rollout.progress.waiting(f"{whose}Waiting for {why}")
        return Poll(None, False, pause=0.1 if clock.monotonic() - self._began < 15 else 0.3)

    def _find(self, key: str) -> None:
        roll, survey = self._rolling.roll, self._rolling.seen
        slot = roll.slots[key]
        there = survey.member(slot.old.id)
        if not (there and there.instance.healthy):
            slot = replace(slot, old=replace(slot.old, seen_gone=True))
        taken = {*roll.others, *(one.now.id for other, one in roll.slots.items() if other != key)}
        # A newcomer with the old build is more likely a scale-out, unless replacements have been seen to move.
        have_moved = any(one.now.id != one.old.id for one in roll.at("done").values())
        if slot.old.build and not have_moved and survey.now - slot.since < SAME_ADDRESS_DUE:
            taken |= {one.id for one in survey.members if (one.version, one.build) == slot.old.code}
        member = (slot.new and survey.member(slot.new.id)) or successor(survey, slot.old, taken)
        if member and (member.instance.healthy or member.id != slot.old.id or member.reports):
            found = identify(self._rolling, member)
            slot = replace(slot, new=found if compare(slot.old, found) == "new" else None)
        self._rolling.put(key, slot)

    def _judge(self, key: str) -> str:
        """Moves the slot on if it can, and says what it lacks if not."""
        rolling = self._rolling
        slot, survey = rolling.roll.slots[key], rolling.seen
        member = survey.member(slot.now.id)
        is_running = bool(self._commands and self._commands.is_running(key))
        elsewhere = rolling.followers.lack(key, None if is_running else member)
        if is_running:
            return "its command is running"
        patience = rolling.rollout.options.timeout
        if not (member and member.instance.healthy):
            self._up_since.pop(key, None)
            lack = "it is unhealthy" if member else "no new process has registered"
        else:
            lack, limit = self._lack(key, slot, member)
            if not (lack := lack or elsewhere):
                rolling.put(key, replace(slot, new=slot.new or process_of(member)).after("new process"))
                return ""
            patience = 0 if limit else patience
        if not patience or survey.now - slot.since > patience:
            rolling.put(key, slot.failed(lack + f", after {words.duration(patience)}" * bool(patience)))
        return lack

    def _lack(self, key: str, slot: Slot, member: Member) -> tuple[str, bool]:
        """What a healthy instance still lacks, and whether its time for that is over."""
        if not slot.new:
            if compare(slot.old, identify(self._rolling, member)) != "unknown":
                return "the old process is still registered", False
            if not self._http or slot.stage != "starting":
                return NOTHING_TELLS, False
        up_for = clock.monotonic() - self._up_since.setdefault(key, clock.monotonic())
        if not slot.new and up_for < MAY_YET_GO:
            return "the old process may still be running", False
        if slot.old.reporters and not member.reports and up_for < REPORT_DUE:
            return "its companion has not reported", False
        if self._rolling.roll.undo and slot.new:
            return "", False  # the old build need not have the path
        candidate = Candidate(self._rolling.run.service, member.version, 0, [member.instance], {}, False)
        for gate in self._http:
            if (finding := gate.check(candidate)).state != "passed":
                return f"{gate.name} failed: {finding.evidence}", bool(slot.new) and up_for > ANSWER_DUE
        return "", False

    def _keep_offline(self) -> None:
        rolling = self._rolling
        if any(
            member.instance.enabled for member in rolling.members(rolling.roll.at(*AWAITING_PROCESS).values())
        ):
            with contextlib.suppress(Refused):  # the rest has died, and this is all that serves
                rolling.apply(roll_plan.take_offline)
        rolling.followers.keep_offline(rolling.members(rolling.roll.at(*AWAITING_PROCESS).values()))
        has_gates = any(not gate.needs_traffic for gate in rolling.request.gates)
        if not has_gates or not held_switch.may_expire(rolling.run, clock.monotonic() - self._began):
            return
        for key, slot in rolling.roll.at(*AWAITING_PROCESS).items():
            if rolling.seen.member(slot.old.id):
                continue
            if not slot.new:
                held_switch.hold(rolling.run, slot.old.instance)
                self._held.add(key)
            elif slot.new.id != slot.old.id and key in self._held:
                held_switch.release(rolling.run, slot.old.instance)
                self._held.remove(key)
