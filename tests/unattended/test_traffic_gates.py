"""The gates that judge by the companions' counts, on counts that a test makes up."""

import math
import random
from collections import Counter

from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Candidate
from nacosctl.gates.latency import LatencyGate
from nacosctl.model.registry import Service
from nacosctl.protocol.reports import ProviderReport


def check(gate, new, live=None, step=10, deciding=True):
    def reports(counts):
        report = ProviderReport(ip="127.0.0.1", port=1, cluster="A", state="online", **counts or {})
        return {"process": report}

    candidate = Candidate(
        Service("G", "s"), "v2", step, [], reports(new), deciding, reports(live), first_step=step == 10
    )
    return gate.check(candidate)


def counts(calls, errors=0, handled=0):
    return {"calls": calls, "errors": errors, "handled": handled}


def timed(millis):
    buckets = Counter(round(10 ** (math.ceil(10 * math.log10(max(each, 1))) / 10)) for each in millis)
    return {"calls": len(millis), "millis": {str(bound): count for bound, count in buckets.items()}}


def test_the_error_rate_judges_each_step_by_its_own_calls():
    gate = ErrorRateGate(0.05)
    assert check(gate, counts(9)).state == "no data"
    assert check(gate, counts(20, 2), deciding=False).state == "passed"  # may be chance
    assert check(gate, counts(20, 2)).state == "failed"
    assert check(gate, counts(10_000, 2)).evidence == "2 of 10000 calls failed (0.0%)"
    assert check(gate, counts(10_000, 2), step=50).state == "no data"
    assert check(gate, counts(10_006, 8), step=50).state == "failed"


def test_a_step_that_another_run_began_is_not_diluted_by_earlier_steps():
    gate = ErrorRateGate(0.05)
    assert check(gate, counts(10_000, 2), step=50).state == "no data"
    assert check(gate, counts(9_000, 2), step=50).state == "no data"  # a stale read
    assert check(gate, counts(10_020, 22), step=50).evidence.startswith("20 of 20 calls failed")


def test_handled_exceptions_count_as_far_as_they_exceed_the_live_versions():
    def judged(new, live):
        return check(ErrorRateGate(0.01), new, live)

    broken = judged(counts(10, handled=10), counts(90, handled=9))
    assert broken.state == "failed"
    assert "10 (100.0%) ended in a handled exception, against 9 of 90 (10.0%)" in broken.evidence
    assert judged(counts(1000, handled=200), counts(9000, handled=1800)).state == "passed"
    assert judged(counts(1000, 11, 100), counts(9000, handled=1800)).state == "failed"
    assert judged(counts(10, handled=1), counts(90)).state == "no data"
    assert judged(counts(1000, handled=200), None).state == "no data"
    assert judged(counts(1000, handled=5), None).state == "passed"


def test_equal_versions_are_seldom_failed_and_worse_ones_never_passed():
    dice = random.Random(1)

    def version(calls, handled, slower):
        millis = [dice.lognormvariate(math.log(40 * slower), 0.5) for _ in range(calls)]
        return timed(millis) | {"handled": sum(dice.random() < handled for _ in range(calls))}

    for gate, worse in ((lambda: ErrorRateGate(0.01), (0.6, 1)), (lambda: LatencyGate(0.5), (0.2, 3))):
        same = Counter(check(gate(), version(100, 0.2, 1), version(300, 0.2, 1)).state for _ in range(200))
        assert same["failed"] <= 1
        assert same["passed"] >= 185
        assert {check(gate(), version(100, *worse), version(300, 0.2, 1)).state for _ in range(50)} == {
            "failed"
        }


def test_latency_sees_a_slow_tail_and_ignores_a_few_milliseconds():
    live = timed([19] * 500)
    tail = check(LatencyGate(0.5), timed([19] * 180 + [1000] * 20), live)
    assert tail.state == "failed"
    assert tail.evidence.startswith("p50 18 ms against 18 ms and p95 897 ms against 20 ms")
    assert check(LatencyGate(0.5), timed([4] * 200), timed([1] * 500)).state == "passed"
    assert check(LatencyGate(0.5), timed([20] * 19), live).state == "no data"
    assert check(LatencyGate(0.5), timed([20] * 200), counts(500)).state == "no data"
