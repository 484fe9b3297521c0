"""The gates, for one batch. A failure marks the instances that are to blame, and names them."""

from dataclasses import replace

from nacosctl import clock
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.flows.roll.rolling import Rolling
from nacosctl.gates.checklist import GRACE, Checklist, GateFailed
from nacosctl.gates.companions import require_companions
from nacosctl.gates.gate import Candidate
from nacosctl.gates.placing import counts_calls
from nacosctl.model.survey import Member
from nacosctl.planning import roll_batches, roll_start
from nacosctl.polling import Poll, wait


class InstancesFailed(GateFailed):
    """As opposed to the batch as a whole."""


def raise_faults(rolling: Rolling, faults: dict[str, str] | None = None) -> None:
    for key, fault in (faults or {}).items():
        rolling.put(key, rolling.roll.slots[key].failed(fault))
    if failed := rolling.roll.at("failed"):
        raise InstancesFailed("\n".join(f"{slot.address}: {slot.fault}." for slot in failed.values()))


class Judging:
    def __init__(self, rolling: Rolling) -> None:
        self._rolling = rolling
        self._gates = () if rolling.roll.undo else rolling.request.gates
        self._checklist = Checklist(rolling.run, self._gates)
        self._elsewhere: dict[Run, Checklist] = {}
        self._lost_since: float | None = None

    def check_before_calls(self) -> None:
        rolling = self._rolling
        if wrong := roll_batches.not_replaced(rolling.roll, rolling.restarted):
            # One of an earlier batch is online, and stays so until its turn comes again.
            earlier = {key: rolling.roll.slots[key] for key in wrong if key not in rolling.roll.batch}
            rolling.update(
                rolling.roll.with_slots(
                    {k: replace(s.after("again"), fault=wrong[k]) for k, s in earlier.items()}
                )
            )
            raise_faults(rolling, {key: fault for key, fault in wrong.items() if key not in earlier})
            raise InstancesFailed(
                "\n".join(f"{slot.address}: {wrong[key]}." for key, slot in earlier.items())
            )
        try:
            require_companions(self._gates, self._batch(), self._others())
        except Refused as refusal:
            raise GateFailed(refusal.message) from None
        self._checklist.check(self._candidate(deciding=True), has_traffic=False)

    def check_with_calls(self, deciding: bool) -> list[str]:
        self.check_health(deciding)
        followers, candidate = self._rolling.followers, self._candidate(deciding)
        for run in followers.runs:
            self._elsewhere.setdefault(
                run, Checklist(run, [gate for gate in self._gates if counts_calls(gate)])
            )
        passed = {name for one in (self._checklist, *self._elsewhere.values()) for name in one.passed}
        undecided = self._checklist.check(candidate, True, passed)
        for run, checklist in self._elsewhere.items():
            batch, others = followers.of(run, self._batch()), followers.of(run, self._others())
            there = replace(
                candidate,
                service=run.service,
                reports=checklist.reports(batch),
                live_reports=checklist.reports(others),
            )
            undecided += checklist.check(there, True, passed)
        return undecided

    def watch(self) -> None:
        self.check_with_calls(deciding=False)

    def check_health(self, deciding: bool = False) -> None:
        """Of every instance that the roll has put online, in earlier batches too."""
        rolling = self._rolling

        def look() -> Poll[list[str]]:
            survey = rolling.survey() if self._lost_since and deciding else rolling.seen
            lost = roll_start.lost(survey, rolling.roll)
            self._lost_since = (self._lost_since or clock.monotonic()) if lost else None
            is_sure = bool(self._lost_since and clock.monotonic() - self._lost_since > GRACE)
            return Poll(lost if is_sure else [], is_sure or not lost or not deciding)

        lost = wait(look, clock.monotonic() + 2 * GRACE).state
        raise_faults(rolling, dict.fromkeys(lost, "it went online, and has since gone or become unhealthy"))

    def _candidate(self, deciding: bool) -> Candidate:
        roll, batch = self._rolling.roll, self._batch()
        return Candidate(
            self._rolling.run.service,
            batch[0].version if batch else "",
            100 * (len(roll.at("done")) + len(roll.batch)) // len(roll.slots),
            [
                slot.now.instance if not (m := self._rolling.seen.member(slot.now.id)) else m.instance
                for slot in roll.batch.values()
            ],
            self._checklist.reports(batch),
            deciding,
            self._checklist.reports(self._others()),
            first_step=False,
        )

    def _batch(self) -> list[Member]:
        return self._rolling.members(self._rolling.roll.batch.values())

    def _others(self) -> list[Member]:
        """To compare with: the old build for as long as some of it is left."""
        roll = self._rolling.roll
        return self._rolling.members((roll.at("waiting") or roll.at("done")).values())
