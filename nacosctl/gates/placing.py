"""Which gates each registration of a process gets."""

from collections.abc import Sequence

from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Gate
from nacosctl.gates.http import HttpGate
from nacosctl.gates.latency import LatencyGate
from nacosctl.model.conventions import speaks_http
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey


def counts_calls(gate: Gate) -> bool:
    return isinstance(gate, ErrorRateGate | LatencyGate)


def gates_of(
    survey: Survey, unit: Sequence[Survey], named: Sequence[Service], gates: Sequence[Gate]
) -> list[Gate]:
    """Calls are counted in each. An HTTP check goes to a port that speaks HTTP, and the rest to what was named."""
    asked = [one for one in unit if one.service in named] or unit[:1]
    http = [one for one in unit if speaks_http(one.service, one.instances)]
    checked = [one for one in http if one.service in named] or http[:1] or asked

    def applies(gate: Gate) -> bool:
        if counts_calls(gate):
            return True
        return any(one is survey for one in (checked if isinstance(gate, HttpGate) else asked))

    return list(filter(applies, gates))
