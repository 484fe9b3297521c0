"""Running a promote's gates for one service."""

import math
from collections.abc import Sequence

from nacosctl import clock
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.gates.gate import Candidate, Gate
from nacosctl.model.survey import Member
from nacosctl.planning import newcomer
from nacosctl.protocol.reports import ProviderReport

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
        self._first_step: int | None = None
        self._was_canary = bool(run.seen and run.seen.journal.state(version) == "canary")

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
        release = survey.journal.releasing(self._version)
        instances = [member.instance for member in survey.ready(self._version)]
        if has_traffic and self._first_step is None:
            self._first_step = step
        candidate = Candidate(
            survey.service,
            self._version,
            step,
            instances,
            self._reports(survey.of(self._version)),
            deciding,
            self._reports(survey.of(*release.replaces) if release else []),
            first_step=step == self._first_step and not self._was_canary,
        )
        undecided, passed = [], []
        for index, gate in enumerate(self._gates):
            due = deciding or clock.monotonic() - self._checked_at.get(index, -math.inf) >= gate.every
            if due and (has_traffic or not gate.needs_traffic):
                finding = gate.check(candidate)
                self._checked_at[index] = clock.monotonic()
                if finding.state == "failed":
                    raise GateFailed(f"{survey.service}: {gate.name} failed: {finding.evidence}")
                if finding.state == "no data":
                    undecided.append(f"{survey.service}: {gate.name} has no data: {finding.evidence}")
                passed.append(f"{survey.service}: {gate.name} passed: {finding.evidence}".rstrip(": "))
        for line in passed if deciding and not undecided else ():
            self._run.progress.step(line)
        return undecided

    def _reports(self, members: list[Member]) -> dict[str, ProviderReport]:
        heard = self._run.confirmation.providers()
        return {process: report for one in members for process, report in heard.get(one.id, {}).items()}

    def _taken_out(self) -> int:
        survey = self._run.seen
        assert survey
        return sum(
            known.version == self._version and known.taken_out for known in survey.journal.instances.values()
        )
