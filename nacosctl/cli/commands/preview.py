from nacosctl.cli.call import Call
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import BadUsage
from nacosctl.flows import preview as flow
from nacosctl.output.preview import begun, ended

DEFAULT_LIFE = 3600.0
SHORTEST_LIFE = 5.0


def preview(call: Call) -> None:
    """Let calls that carry a secret header reach a version that is offline. No other call does.

    The header is printed once. The version uses the real databases and queues.
    """
    settings = call.settings
    if settings.end and (settings.version is not None or settings.for_ is not None):
        raise BadUsage(
            "--end ends the preview of any version at once, so it takes no --version and no --for."
        )
    if not settings.end and settings.version is None:
        raise BadUsage("preview needs --version, or --end.", "To see the versions:", ["status"])
    life = DEFAULT_LIFE if settings.for_ is None else settings.for_
    if life < SHORTEST_LIFE:
        raise BadUsage(f"--for must be {SHORTEST_LIFE:.0f}s at least.")
    scopes, options = call.scopes(), call.options()
    call.announce(scopes)
    rollout = Rollout(call.nacos, scopes, options, call.screen.progress)
    with rollout.accounted():
        if settings.version is None:
            call.screen.result = ended(rollout, flow.end(rollout))
        else:
            call.screen.result = begun(rollout, flow.begin(rollout, settings.version, life))


VERB = Verb(
    "preview",
    preview,
    ("version", "for_", "end", "reason", "timeout", "watchers", "instance"),
    ["preview --version v2", "preview -s orders -s stock --version v2 --for 15m", "preview --end"],
    {"version": "The version that tagged calls go to.", "instance": HIDDEN_HELP},
)
