"""Asking each gate that is due."""

import math
from collections.abc import Collection, Sequence

from nacosctl import clock
from nacosctl.engine.run import Run
from nacosctl.errors import Refused
from nacosctl.gates.gate import Candidate, Finding, Gate
from nacosctl.model.survey import Member
from nacosctl.protocol.reports import ProviderReport

# One that has just died may be on its way back, and a registration that moves between nodes blinks.
GRACE = 2.0


class GateFailed(Refused):
    code = "gate_failed"


class Checklist:
    def __init__(self, run: Run, gates: Sequence[Gate]) -> None:
        self._run, self._gates = run, gates
        self._findings: dict[str, Finding] = {}  # the last of each gate
        self._checked_at: dict[int, float] = {}

    @property
    def passed(self) -> list[str]:
        return [name for name, finding in self._findings.items() if finding.state == "passed"]

    def check(
        self, candidate: Candidate, has_traffic: bool, judged_elsewhere: Collection[str] = ()
    ) -> list[str]:
        """What has no data yet. Raises GateFailed."""
        undecided, passed = [], []
        for index, gate in enumerate(self._gates):
            since = clock.monotonic() - self._checked_at.get(index, -math.inf)
            if (candidate.deciding or since >= gate.every) and (has_traffic or not gate.needs_traffic):
                finding = self._findings[gate.name] = gate.check(candidate)
                self._checked_at[index] = clock.monotonic()
                name = f"{candidate.service}: {gate.name}"
                if finding.state == "failed":
                    raise GateFailed(f"{name} failed: {finding.evidence}")
                if finding.too_few_calls and gate.name in judged_elsewhere:
                    passed.append(f"{name} was not judged here: {finding.evidence}")
                    continue
                if finding.state == "no data":
                    undecided.append(f"{name} has no data: {finding.evidence}")
                passed.append(f"{name} passed: {finding.evidence}".rstrip(": "))
        for line in passed if candidate.deciding and not undecided else ():
            self._run.progress.step(line)
        return undecided

    def reports(self, members: Sequence[Member]) -> dict[str, ProviderReport]:
        heard = self._run.confirmation.providers()
        return {process: report for one in members for process, report in heard.get(one.id, {}).items()}
