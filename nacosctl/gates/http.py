"""Gate: every new instance answers 2xx."""

from dataclasses import dataclass

import httpx

from nacosctl import clock, words
from nacosctl.gates.gate import Candidate, Finding
from nacosctl.model.registry import Instance
from nacosctl.nacos.parallel import each

# Companions, those of 0.1.0 too, take this for a probe. As a caller, the gate would cost later switches the timed wait.
PROBE = {"User-Agent": "kube-probe/nacosctl"}


@dataclass
class HttpGate:
    path: str
    name: str = "--check-http"
    every: float = 1
    needs_traffic: bool = False

    def check(self, candidate: Candidate) -> Finding:
        with httpx.Client(timeout=3, trust_env=False, headers=PROBE) as http:
            faults = [fault for fault in each(lambda i: self._fault(http, i), candidate.instances) if fault]
        return (
            Finding("failed", words.listed(faults, 3))
            if faults
            else Finding("passed", f"{words.count(len(candidate.instances), 'instance')} answered")
        )

    def _fault(self, http: httpx.Client, instance: Instance) -> str:
        port = instance.metadata.get("management.port", "")
        host = Instance(instance.ip, int(port) if port.isdecimal() else instance.port).address
        url = f"{'https' if instance.metadata.get('secure') == 'true' else 'http'}://{host}{self.path}"
        for pause in (0, 0.5, 0.5):  # one hiccup does not undo a release
            clock.sleep(pause)
            try:
                with http.stream("GET", url) as response:
                    if response.is_success:
                        return ""
                    fault = f"{url} answered {response.status_code}"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                fault = f"{url}: {str(error) or type(error).__name__}"
        return fault
