from nacosctl.cli.call import Call
from nacosctl.cli.settings.gates import GATES, gates_of
from nacosctl.cli.settings.table import CONFIRMING, WRITING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.errors import BadUsage
from nacosctl.flows import promote as flow
from nacosctl.flows.promotion import Request

STEPS = ("steps", "bake", "until", "warm_up")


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
        gates_of(settings),
        settings.check_preview,
    )
    with call.rollout(warm_up=settings.warm_up) as rollout:
        flow.promote(rollout, request)


VERB = Verb(
    "promote",
    promote,
    (
        "version",
        "min_instances",
        "standby",
        *STEPS,
        *GATES,
        "check_preview",
        *WRITING,
        *CONFIRMING,
        "instance",
    ),
    ["promote", "promote --version v2 --steps 10,50 --bake 2m --max-error-rate 1%", "promote --until 10"],
    {"version": "The new version. Default: the one that has never served alone.", "instance": HIDDEN_HELP},
)
