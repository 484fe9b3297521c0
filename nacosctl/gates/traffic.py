"""The calls that the new and the live version have answered during one step, from their companions' counts."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from nacosctl.gates.gate import Candidate
from nacosctl.model.registry import Service
from nacosctl.protocol.reports import ProviderReport

# In standard deviations. A bake is checked many times, so there chance has to be ruled out more firmly.
BEYOND_CHANCE = 3
BEYOND_CHANCE_IN_MID_BAKE = 4


@dataclass
class Traffic:
    calls: int = 0
    errors: int = 0
    handled: int = 0
    millis: Counter[int] = field(default_factory=Counter)  # by each bucket's upper bound

    def add(self, report: ProviderReport, sign: int) -> None:
        self.calls += sign * report.calls
        self.errors += sign * report.errors
        self.handled += sign * report.handled
        for bound, count in report.millis.items():
            if bound.isdecimal() and len(bound) < 10:
                self.millis[int(bound)] += sign * count


@dataclass
class _Counts:
    """One version's reports, by process. Those of a process that has gone still count."""

    before: dict[str, ProviderReport] = field(default_factory=dict)
    latest: dict[str, ProviderReport] = field(default_factory=dict)

    def update(self, reports: Mapping[str, ProviderReport], from_zero: bool) -> Traffic:
        for process, report in reports.items():
            if not from_zero:
                self.before.setdefault(process, report)
            if report.calls >= self.latest.get(process, report).calls:  # a lagging node serves older ones
                self.latest[process] = report
        traffic = Traffic()
        for report in self.latest.values():
            traffic.add(report, 1)
        for report in self.before.values():
            traffic.add(report, -1)
        return traffic


class StepTraffic:
    """Each step is judged by its own calls, so that a long good step does not hide a bad one."""

    def __init__(self) -> None:
        self._steps: dict[tuple[Service, str, int], tuple[_Counts, _Counts]] = {}

    def of(self, candidate: Candidate) -> tuple[Traffic, Traffic]:
        """The new version's and the live one's. Companions count from the first step on."""
        step = candidate.service, candidate.version, candidate.step
        new, live = self._steps.setdefault(step, (_Counts(), _Counts()))
        return (
            new.update(candidate.reports, candidate.first_step),
            live.update(candidate.live_reports, candidate.first_step),
        )


def surprise(hits: int, calls: int, live_hits: int, live_calls: int) -> float:
    """By how many standard deviations the first share is above the second, or 0.

    This is the G-test, which unlike the normal approximation holds for a handful of hits.
    """
    if hits * live_calls <= live_hits * calls:
        return 0
    share = (hits + live_hits) / (calls + live_calls)
    cells = [
        (hits, calls * share),
        (calls - hits, calls * (1 - share)),
        (live_hits, live_calls * share),
        (live_calls - live_hits, live_calls * (1 - share)),
    ]
    g = 2 * sum(seen * math.log(seen / expected) for seen, expected in cells if seen > 0 and expected > 0)
    return math.sqrt(max(g, 0))


def is_beyond_chance(deviations: float, candidate: Candidate) -> bool:
    return deviations > (BEYOND_CHANCE if candidate.deciding else BEYOND_CHANCE_IN_MID_BAKE)
