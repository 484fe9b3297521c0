from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import REPORTING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.errors import BadUsage
from nacosctl.flows.drained import drained
from nacosctl.flows.readiness import ready
from nacosctl.planning.selection import Selection


def wait(call: Call) -> None:
    """Wait until a version is ready, or drained. Switches nothing."""
    settings = call.settings
    if settings.version is None or settings.ready == settings.drained:
        raise BadUsage("wait needs --version, and one of --ready and --drained.")
    with call.rollout() as rollout:
        if settings.ready:
            ready(rollout, settings.version, settings.min_instances)
        else:
            drained(rollout, Selection(settings.version))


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
    ["wait --version v2 --ready", "wait --version v1 --drained"],
    {"instance": HIDDEN_HELP},
)
