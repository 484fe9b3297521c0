"""Gate: a query's values stay within bounds."""

import json
import math
from dataclasses import dataclass

import httpx

from nacosctl import words
from nacosctl.gates.gate import Candidate, Finding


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
            Finding("passed", f"{query} is {words.listed((f'{value:g}' for value in values), 5)}")
            if values and not any(map(math.isnan, values))
            else Finding("no data", f"{query} has no value")
        )
