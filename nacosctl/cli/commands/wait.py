from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import REPORTING
from nacosctl.cli.verb import Verb
from nacosctl.errors import BadUsage
from nacosctl.flows.drained import drained
from nacosctl.flows.readiness import ready
from nacosctl.flows.restarted import restarted
from nacosctl.planning.selection import Selection


def wait(call: Call) -> None:
    """Wait until a version or an instance is ready, or drained. Switches nothing."""
    settings = call.settings
    if (settings.version is None and not settings.instance) or settings.ready == settings.drained:
        raise BadUsage("wait needs --version or --instance, and one of --ready and --drained.")
    selection = Selection(settings.version, settings.instance if settings.version is None else ())
    with call.rollout() as rollout:
        if settings.drained:
            drained(rollout, selection)
        elif settings.version is None:
            restarted(rollout, selection)
        else:
            ready(rollout, settings.version, settings.min_instances)


VERB = Verb(
    "wait",
    wait,
    (
        "version",
        "ready",
        "drained",
        "min_instances",
        "timeout",
        "assume_after",
        "require_confirmed",
        "timed_wait",
        "watchers",
        "instance",
        *REPORTING,
    ),
    ["wait --version v2 --ready", "wait --version v1 --drained", "wait --instance 10.0.0.5:8080 --ready"],
    {
        "instance": "An instance to wait for. With --version: where r-nacos hides an offline one. Repeatable.",
        "ready": "Until enough instances are healthy; with --instance, until a new process there is.",
    },
)
