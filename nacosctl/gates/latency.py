"""Gate: the new version answers about as fast as the live one does at the same time."""

from collections import Counter
from dataclasses import dataclass, field

from nacosctl.gates.gate import Candidate, Finding
from nacosctl.gates.traffic import StepTraffic, is_beyond_chance, surprise

MIN_CALLS = 20
PERCENTILES = (50, 95)
NEGLIGIBLE_MS = 5  # an increase that nobody notices, however large a share it is
BUCKET_RATIO = 10**0.1  # companions use ten buckets to a decade


@dataclass
class LatencyGate:
    highest: float  # the increase, as a fraction
    name: str = "--max-latency-increase"
    every: float = 0
    needs_traffic: bool = True
    _traffic: StepTraffic = field(default_factory=StepTraffic)

    def check(self, candidate: Candidate) -> Finding:
        new, live = (+traffic.millis for traffic in self._traffic.of(candidate))
        for who, millis in ((candidate.version, new), ("the live version", live)):
            if millis.total() < MIN_CALLS:
                why = "" if millis else "; only a companion newer than 0.1.0 times them"
                return Finding(
                    "no data",
                    f"{who} has had {millis.total()} of the {MIN_CALLS} calls needed to judge{why}",
                    too_few_calls=True,
                )
        figures, excesses = [], []
        for percent in PERCENTILES:
            own, usual = _percentile(new, percent), _percentile(live, percent)
            figures.append(f"p{percent} {own:.0f} ms against {usual:.0f} ms")
            limit = max(usual * (1 + self.highest), usual + NEGLIGIBLE_MS)
            if own > limit:
                excesses.append(surprise(_above(new, limit), new.total(), _above(live, limit), live.total()))
        measured = f"{' and '.join(figures)} in the live version, over {new.total()} and {live.total()} calls"
        if not excesses:
            return Finding("passed", measured)
        if is_beyond_chance(max(excesses), candidate):
            return Finding("failed", f"{measured}: more than {self.highest:.0%} slower")
        return Finding("no data", f"{measured}: too few to tell that from chance")


def _percentile(millis: Counter[int], percent: int) -> float:
    """Calls are taken to be spread evenly within their bucket."""
    rank = millis.total() * percent / 100
    for bound in sorted(millis):
        if rank <= millis[bound]:
            break
        rank -= millis[bound]
    return bound - _width(bound) * (1 - rank / millis[bound])


def _above(millis: Counter[int], limit: float) -> int:
    shares = {bound: min(max((bound - limit) / _width(bound), 0), 1) for bound in millis}
    return round(sum(count * shares[bound] for bound, count in millis.items()))


def _width(bound: int) -> float:
    return max(bound - bound / BUCKET_RATIO, 1)
