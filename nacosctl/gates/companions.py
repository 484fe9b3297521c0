"""Refusing, before any switch, a gate that judges by counts which nobody would report."""

from collections.abc import Sequence

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Gate
from nacosctl.gates.latency import LatencyGate
from nacosctl.model.survey import Member


def require_companions(gates: Sequence[Gate], new: Sequence[Member], live: Sequence[Member]) -> None:
    """Every new instance must be judged. To compare with, one live instance is enough."""
    for gate in gates:
        silent = [member for member in new if not member.reports]
        if isinstance(gate, LatencyGate) and not any(member.reports for member in live):
            silent += live
        if silent and isinstance(gate, ErrorRateGate | LatencyGate):
            addresses = words.listed([member.instance.address for member in silent])
            raise Refused(f"{gate.name} needs the companion, and these have none: {addresses}.")
