"""What a gate is given, and what it answers."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from nacosctl.model.registry import Instance, Service
from nacosctl.protocol.reports import ProviderReport


@dataclass(frozen=True)
class Candidate:
    """The new version at one step."""

    service: Service
    version: str
    step: int
    instances: list[Instance]
    reports: dict[str, ProviderReport]  # by process id
    deciding: bool  # the next step follows if every gate passes
    live_reports: dict[str, ProviderReport] = field(default_factory=dict)  # of the versions that it replaces
    first_step: bool = True  # it had no call as a canary before this step of this run


@dataclass(frozen=True)
class Finding:
    state: Literal["passed", "failed", "no data"]
    evidence: str = ""
    too_few_calls: bool = False


PASSED = Finding("passed")


class Gate(Protocol):
    name: str
    every: float
    needs_traffic: bool

    def check(self, candidate: Candidate) -> Finding: ...
