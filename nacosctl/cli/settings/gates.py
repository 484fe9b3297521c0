"""The gates that the settings ask for."""

import math

from nacosctl.cli.settings.table import Settings
from nacosctl.errors import BadUsage
from nacosctl.gates.command import CommandGate
from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Gate
from nacosctl.gates.http import HttpGate
from nacosctl.gates.latency import LatencyGate
from nacosctl.gates.prometheus import PrometheusGate

GATES = (
    "check_http",
    "check_cmd",
    "check_prometheus",
    "prometheus_url",
    "prometheus_min",
    "prometheus_max",
    "max_error_rate",
    "max_latency_increase",
)


def gates_of(settings: Settings) -> list[Gate]:
    gates: list[Gate] = [*map(HttpGate, settings.check_http), *map(CommandGate, settings.check_cmd)]
    lowest, highest = settings.prometheus_min, settings.prometheus_max
    if settings.check_prometheus:
        if not settings.prometheus_url or (lowest is None and highest is None):
            raise BadUsage(
                "--check-prometheus needs --prometheus-url, and --prometheus-max or --prometheus-min."
            )
        bounds = (-math.inf if lowest is None else lowest, math.inf if highest is None else highest)
        gates.append(PrometheusGate(settings.prometheus_url, settings.check_prometheus, *bounds))
    elif lowest is not None or highest is not None:
        raise BadUsage("A Prometheus threshold is set, but no --check-prometheus QUERY.")
    if settings.max_error_rate is not None:
        gates.append(ErrorRateGate(settings.max_error_rate))
    if settings.max_latency_increase is not None:
        gates.append(LatencyGate(settings.max_latency_increase))
    return gates
