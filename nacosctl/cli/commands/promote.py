import math

from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import CONFIRMING, WRITING, Settings
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.errors import BadUsage
from nacosctl.flows import promote as flow
from nacosctl.flows.promotion import Request
from nacosctl.gates.command import CommandGate
from nacosctl.gates.error_rate import ErrorRateGate
from nacosctl.gates.gate import Gate
from nacosctl.gates.http import HttpGate
from nacosctl.gates.latency import LatencyGate
from nacosctl.gates.prometheus import PrometheusGate

STEPS = ("steps", "bake", "until", "warm_up")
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


def promote(call: Call) -> None:
    """Switch all calls to the new version, and return when the old one is safe to stop.

    The old version keeps running on standby, so that a rollback takes seconds.
    """
    settings = call.settings
    if settings.version == "":
        raise BadUsage("The new version needs a label.", "Deploy it with one.")
    if list(settings.steps) != sorted(settings.steps):
        raise BadUsage(f"The steps must rise: {','.join(map(str, settings.steps))}.")
    request = Request(
        settings.version,
        call.release_settings(),
        settings.min_instances,
        settings.steps,
        settings.bake,
        settings.until,
        _gates(settings),
    )
    with call.rollout(warm_up=settings.warm_up) as rollout:
        flow.promote(rollout, request)


def _gates(settings: Settings) -> list[Gate]:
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


VERB = Verb(
    "promote",
    promote,
    ("version", "min_instances", "standby", *STEPS, *GATES, *WRITING, *CONFIRMING, "instance"),
    ["promote", "promote --version v2 --steps 10,50 --bake 2m --max-error-rate 1%", "promote --until 10"],
    {"version": "The new version. Default: the one that has never served alone.", "instance": HIDDEN_HELP},
)
