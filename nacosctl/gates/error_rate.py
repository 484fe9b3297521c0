"""Gate: few enough of the new version's calls fail."""

import math
from dataclasses import dataclass, field

from nacosctl.gates.gate import PASSED, Candidate, Finding
from nacosctl.model.registry import Service
from nacosctl.protocol.reports import ProviderReport

MIN_CALLS = 10


@dataclass
class ErrorRateGate:
    highest: float  # a fraction
    name: str = "--max-error-rate"
    every: float = 0
    needs_traffic: bool = True
    # Each step is judged by its own calls, so that a long good step does not hide a bad one.
    _before_step: dict[tuple[Service, int], dict[str, ProviderReport]] = field(default_factory=dict)
    _last: dict[Service, dict[str, ProviderReport]] = field(default_factory=dict)

    def check(self, candidate: Candidate) -> Finding:
        last = self._last.setdefault(candidate.service, {})
        before = self._before_step.setdefault((candidate.service, candidate.step), dict(last))
        last |= candidate.reports
        calls = sum(r.calls - (before[p].calls if p in before else 0) for p, r in last.items())
        errors = sum(r.errors - (before[p].errors if p in before else 0) for p, r in last.items())
        allowed = self.highest * calls
        # In mid-bake only an excess that chance does not explain ends the release.
        beyond_chance = errors >= 5 and errors > allowed + 3 * math.sqrt(allowed * (1 - self.highest))
        if beyond_chance or (candidate.deciding and calls >= MIN_CALLS and errors > allowed):
            return Finding(
                "failed", f"{errors} of {calls} calls failed ({errors / calls:.1%}), above {self.highest:.1%}"
            )
        if calls < MIN_CALLS:
            return Finding(
                "no data", f"{candidate.version} has had {calls} of the {MIN_CALLS} calls needed to judge"
            )
        return PASSED
