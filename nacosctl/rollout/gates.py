"""Checks that a new version must pass. One that cannot be evaluated, or has no data, never passes."""

import contextlib
import json
import math
import os
import signal
import subprocess
import time
from dataclasses import dataclass, field
from typing import Literal, Protocol

import httpx

from nacosctl import words
from nacosctl.nacos.model import Instance, Service
from nacosctl.nacos.parallel import each
from nacosctl.protocol.reports import ProviderReport

COMMAND_TIMEOUT = 60
MIN_CALLS = 10


@dataclass(frozen=True)
class Candidate:
    """The new version at one step."""

    service: Service
    version: str
    step: int
    instances: list[Instance]
    reports: dict[str, ProviderReport]  # by process id
    deciding: bool  # the next step follows if every gate passes


@dataclass(frozen=True)
class Finding:
    state: Literal["passed", "failed", "no data"]
    evidence: str = ""


PASSED = Finding("passed")


class Gate(Protocol):
    name: str
    every: float
    needs_traffic: bool

    def check(self, candidate: Candidate) -> Finding: ...


@dataclass
class HttpGate:
    path: str
    name: str = "--check-http"
    every: float = 1
    needs_traffic: bool = False

    def check(self, candidate: Candidate) -> Finding:
        with httpx.Client(timeout=3, trust_env=False) as http:
            faults = [fault for fault in each(lambda i: self._fault(http, i), candidate.instances) if fault]
        return Finding("failed", words.listed(faults, 3)) if faults else PASSED

    def _fault(self, http: httpx.Client, instance: Instance) -> str:
        port = instance.metadata.get("management.port", "")
        host = Instance(instance.ip, int(port) if port.isdecimal() else instance.port).address
        url = f"{'https' if instance.metadata.get('secure') == 'true' else 'http'}://{host}{self.path}"
        for pause in (0, 0.5, 0.5):  # one hiccup does not undo a release
            time.sleep(pause)
            try:
                with http.stream("GET", url) as response:
                    if response.is_success:
                        return ""
                    fault = f"{url} answered {response.status_code}"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                fault = f"{url}: {str(error) or type(error).__name__}"
        return fault


@dataclass
class CommandGate:
    command: str
    name: str = "--check-cmd"
    every: float = 5
    needs_traffic: bool = False

    def check(self, candidate: Candidate) -> Finding:
        # The registry's text goes in variables, never in the command.
        variables = {
            "NACOSCTL_SERVICE": str(candidate.service),
            "NACOSCTL_VERSION": candidate.version,
            "NACOSCTL_STEP": str(candidate.step),
            "NACOSCTL_ADDRESSES": " ".join(instance.address for instance in candidate.instances),
        }
        with subprocess.Popen(
            self.command,
            shell=True,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=COMMAND_TIMEOUT)[0]
            except subprocess.TimeoutExpired:
                return Finding("failed", f"it did not end within {COMMAND_TIMEOUT}s")
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        tail = "".join(f"\n  {line[:300]}" for line in output.splitlines()[-10:])
        return Finding("failed", f"it exited {process.returncode}{tail}") if process.returncode else PASSED


@dataclass
class PrometheusGate:
    url: str
    query: str
    lowest: float = -math.inf
    highest: float = math.inf
    name: str = "--check-prometheus"
    every: float = 2
    needs_traffic: bool = True

    def check(self, candidate: Candidate) -> Finding:
        query = self.query
        for name, value in (("version", candidate.version), ("service", candidate.service.name)):
            query = query.replace(
                "{{" + name + "}}", json.dumps(value, ensure_ascii=False)[1:-1].replace("'", r"\x27")
            )
        try:
            reply = httpx.get(f"{self.url.rstrip('/')}/api/v1/query", params={"query": query}, timeout=5)
            if reply.status_code in (400, 422):
                return Finding("failed", f"Prometheus refuses {query}: {reply.json()['error']}")
            if not reply.is_success:
                return Finding("no data", f"Prometheus answered {reply.status_code}")
            data = reply.json()["data"]
            samples = (
                [data["result"]]
                if data["resultType"] == "scalar"
                else [row["value"] for row in data["result"]]
            )
            values = [float(value) for _, value in samples]
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            return Finding("no data", f"Prometheus gave no instant vector: {type(error).__name__}")
        if outside := [value for value in values if value < self.lowest or value > self.highest]:
            bound = f"above {self.highest:g}" if outside[0] > self.highest else f"below {self.lowest:g}"
            return Finding("failed", f"{query} is {outside[0]:g}, {bound}")
        return (
            PASSED
            if values and not any(map(math.isnan, values))
            else Finding("no data", f"{query} has no value")
        )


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
