"""A registration that gets few calls, beside one that has been judged."""

from types import SimpleNamespace

import pytest

from nacosctl.gates.checklist import Checklist, GateFailed
from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Candidate
from nacosctl.model.registry import Service
from nacosctl.protocol.reports import ProviderReport


def undecided(judged_elsewhere, **counts):
    report = ProviderReport(ip="127.0.0.1", port=1, cluster="DEFAULT", state="online", **counts)
    run = SimpleNamespace(progress=SimpleNamespace(step=print))
    candidate = Candidate(Service("G", "rpc"), "v2", 10, [], {"a" * 12: report}, deciding=True)
    return Checklist(run, [ErrorRateGate(0.01)]).check(candidate, True, judged_elsewhere)


def test_only_a_lack_of_calls_is_excused():
    passed = ["--max-error-rate"]
    assert undecided([], calls=3) and not undecided(passed, calls=3)
    assert undecided(passed, calls=100, handled=50)
    with pytest.raises(GateFailed):
        undecided(passed, calls=8, errors=8)
