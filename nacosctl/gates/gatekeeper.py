"""Running a promote's gates for one service."""

from collections.abc import Sequence

from nacosctl import clock
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.gates.gate import Candidate, Gate
from nacosctl.planning import newcomer

# One that has just died may be on its way back, and a registration that moves between nodes blinks.
GRACE = 2.0


class GateFailed(Refused):
    code = "gate_failed"


class Gatekeeper:
    def __init__(self, run: Run, version: str, needed: int, gates: Sequence[Gate]) -> None:
        self._run, self._version, self._needed, self._gates = run, version, needed, gates
        self._checked_at: dict[int, float] = {}
        self._short_since: float | None = None
        self._out_at_start = self._taken_out()

    def check_health(self, deciding: bool = False) -> None:
        survey = self._run.seen
        assert survey
        # An instance that is taken out on purpose is no sign of a bad version.
        needed = max(self._needed - max(self._taken_out() - self._out_at_start, 0), 1)
        short = newcomer.unready(survey, self._version, needed)
        self._short_since = (self._short_since or clock.monotonic()) if short else None
        if self._short_since and (deciding or clock.monotonic() - self._short_since > GRACE):
            raise GateFailed(f"{self._run.service}: the new version lost instances: {short}.")

    def check(self, step: int, has_traffic: bool, deciding: bool) -> list[str]:
        """What has no data yet. Raises GateFailed."""
        self.check_health(deciding)
        survey = self._run.seen
        assert survey
        ids = {member.id for member in survey.of(self._version)}
        reports = {
            p: r
            for name, found in self._run.confirmation.providers().items()
            if name in ids
            for p, r in found.items()
        }
        instances = [member.instance for member in survey.ready(self._version)]
        candidate = Candidate(survey.service, self._version, step, instances, reports, deciding)
        undecided = []
        for index, gate in enumerate(self._gates):
            due = deciding or clock.monotonic() - self._checked_at.get(index, -gate.every) >= gate.every
            if due and (has_traffic or not gate.needs_traffic):
                finding = gate.check(candidate)
                self._checked_at[index] = clock.monotonic()
                if finding.state == "failed":
                    raise GateFailed(f"{survey.service}: {gate.name} failed: {finding.evidence}")
                if finding.state == "no data":
                    undecided.append(f"{survey.service}: {gate.name} has no data: {finding.evidence}")
        return undecided

    def _taken_out(self) -> int:
        survey = self._run.seen
        assert survey
        return sum(
            known.version == self._version and known.taken_out for known in survey.journal.instances.values()
        )
