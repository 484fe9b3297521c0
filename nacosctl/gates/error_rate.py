"""Gate: few enough of the new version's calls fail.

Many applications answer an exception with status 200, and their business errors travel the same way.
So a handled exception is a failure only as far as the new version has more of them than the live one.
"""

import math
from dataclasses import dataclass, field

from nacosctl.gates.gate import Candidate, Finding
from nacosctl.gates.traffic import StepTraffic, Traffic, is_beyond_chance, surprise

MIN_CALLS = 10
SUSPICIOUS = 2  # standard deviations: too many to pass, too few to fail


@dataclass
class ErrorRateGate:
    highest: float  # a fraction
    name: str = "--max-error-rate"
    every: float = 0
    needs_traffic: bool = True
    _traffic: StepTraffic = field(default_factory=StepTraffic)

    def check(self, candidate: Candidate) -> Finding:
        new, live = self._traffic.of(candidate)
        allowed = self.highest * max(new.calls, 0)
        # In mid-bake only an excess that chance does not explain ends the release.
        beyond_chance = new.errors >= 5 and new.errors > allowed + 3 * math.sqrt(allowed * (1 - self.highest))
        if beyond_chance or (candidate.deciding and new.calls >= MIN_CALLS and new.errors > allowed):
            return Finding("failed", f"{_failed(new)}, above {self.highest:.1%}")
        if new.calls < MIN_CALLS:
            return Finding(
                "no data",
                f"{candidate.version} has had {new.calls} of the {MIN_CALLS} calls needed to judge",
                too_few_calls=True,
            )
        if not new.handled:
            return Finding("passed", _failed(new))
        return self._with_handled(candidate, new, live)

    def _with_handled(self, candidate: Candidate, new: Traffic, live: Traffic) -> Finding:
        measured = (
            f"{_failed(new)}, and {new.handled} ({new.handled / new.calls:.1%}) ended in a handled exception"
        )
        room = self.highest * new.calls - new.errors
        if live.calls < MIN_CALLS:
            if new.handled <= room:
                return Finding("passed", measured)
            return Finding(
                "no data",
                f"{measured}; the live version has counted {live.calls} of the {MIN_CALLS} calls needed "
                "to compare, and counts only with a companion newer than 0.1.0",
            )
        usual = live.handled / live.calls
        measured += f", against {live.handled} of {live.calls} ({usual:.1%}) in the live version"
        if new.handled - usual * new.calls <= room:
            return Finding("passed", measured)
        deviations = surprise(new.handled, new.calls, live.handled, live.calls)
        if is_beyond_chance(deviations, candidate):
            return Finding("failed", f"{measured}: an excess above {self.highest:.1%}")
        if deviations > SUSPICIOUS:
            return Finding("no data", f"{measured}: too few calls to tell that from chance")
        return Finding("passed", f"{measured}, which chance explains")


def _failed(new: Traffic) -> str:
    return f"{new.errors} of {new.calls} calls failed ({new.errors / max(new.calls, 1):.1%})"
